// Reads TensorFlow's RunMetadata: from a file, from another server or task, or
// from a history of format 1.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_RUN_METADATA_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_RUN_METADATA_IMPORT_H_

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace tensorflow {
class RunMetadata;
}  // namespace tensorflow

namespace stepscope {

namespace proto {
class PlanReport;
class Run;
class Trace;
}  // namespace proto

// Adds a step to `trace` for each of `steps`. Nodes and edges come from `plan`,
// which may be empty, or else from the partition graphs, the cost graph or the
// labels of the step stats. Nothing is lost: SerializeRunMetadata gives back
// each step's step stats and cost graph.
void ImportRunMetadata(absl::Span<const tensorflow::RunMetadata* const> steps,
                       const proto::PlanReport& plan, proto::Trace& trace);

// Moves the step stats and the cost graphs of the run's traced steps into the
// run's trace. Does nothing to a run that already has a trace.
void MoveMetadataToTrace(proto::Run& run);

// For a run that comes from another process or from the disk. Gives the run a
// trace if it has step stats instead, and fails with DATA_LOSS if the trace
// that it has is inconsistent.
absl::Status AdoptTrace(proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_RUN_METADATA_IMPORT_H_
