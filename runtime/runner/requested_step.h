// Resolves the names that a user gave into one step of the graph.

#ifndef STEPSCOPE_RUNTIME_RUNNER_REQUESTED_STEP_H_
#define STEPSCOPE_RUNTIME_RUNNER_REQUESTED_STEP_H_

#include <vector>

#include "absl/status/statusor.h"
#include "runtime/graph/step_signature.h"
#include "runtime/runner/step_spec.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {

struct StepInput {
  Endpoint tensor;
  // Points into the StepSpec. It is null if the user did not name the input.
  const GivenInput* given = nullptr;
  // Whether a node of the step reads the input.
  bool is_read = false;
};

struct RequestedStep {
  // Tensors are spelled "node:port".
  StepSignature signature;
  // In the order of the signature's feeds: the user's, and then the other
  // inputs that the step needs.
  std::vector<StepInput> inputs;
  std::vector<Endpoint> fetches;
  // The nodes that the step runs, producers first.
  std::vector<NodeId> nodes;
  // Why a feed was left out. The caller reports this only after planning: if
  // the model has ops that we lack, no feed would help.
  absl::Status feed_error;
};

// Whether the step runs the model's input pipelines, or takes their outputs for
// inputs.
enum class Pipelines { kRun, kFeed };

// `from_options` holds the feeds, fetches, targets and connections that the
// options add. The result points into `spec`.
absl::StatusOr<RequestedStep> ResolveStep(const StepSpec& spec,
                                          const StepSignature& from_options,
                                          const TypedGraph& typed,
                                          Pipelines pipelines);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_REQUESTED_STEP_H_
