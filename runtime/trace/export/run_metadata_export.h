// Writes a step of a trace as the parts of TensorFlow's RunMetadata, for stock
// clients and for files.

#ifndef STEPSCOPE_RUNTIME_TRACE_EXPORT_RUN_METADATA_EXPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_EXPORT_RUN_METADATA_EXPORT_H_

#include <string>

#include "absl/status/statusor.h"

namespace tensorflow {
class CostGraphDef;
class StepStats;
}  // namespace tensorflow

namespace stepscope {

namespace proto {
class Run;
class Trace;
class TraceStep;
}  // namespace proto

// Appends an entry for each span on the timeline, by device and then by start
// time. As in TensorFlow, GPU work is listed on its stream, and again under
// "stream:all" or "memcpy".
void ExportStepStats(const proto::Trace& trace, const proto::TraceStep& step,
                     tensorflow::StepStats& stats);

// Replaces `graph` by the nodes whose costs are known. A node's time is summed
// over its calls.
void ExportCostGraph(const proto::Trace& trace, const proto::TraceStep& step,
                     tensorflow::CostGraphDef& graph);

// A serialized RunMetadata with both parts. For a step that was imported from a
// RunMetadata, they equal what was imported.
absl::StatusOr<std::string> SerializeRunMetadata(const proto::Trace& trace,
                                                 const proto::TraceStep& step);

// For a client that did not ask for the trace: removes the run's trace, and
// adds each step to the metadata of its traced step. The steps are added as
// unknown fields, so only the client that parses the run sees them. That spares
// the daemon from holding millions of messages.
absl::Status MoveTraceToMetadata(proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_EXPORT_RUN_METADATA_EXPORT_H_
