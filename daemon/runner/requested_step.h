// From the names in a request to one step of the graph.

#ifndef STEPSCOPE_DAEMON_RUNNER_REQUESTED_STEP_H_
#define STEPSCOPE_DAEMON_RUNNER_REQUESTED_STEP_H_

#include <vector>

#include "absl/status/statusor.h"
#include "daemon/runner/typed_graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

namespace proto {
class Feed;
class RunModelRequest;
}  // namespace proto

struct StepInput {
  Endpoint tensor;
  // Points into the request. Null for an input that it leaves out.
  const proto::Feed* feed = nullptr;
  // Whether a node of the step reads it.
  bool is_read = false;
};

struct RequestedStep {
  // Tensors are spelled "node:port".
  StepSignature signature;
  // In the order of the signature's feeds: the request's, and then the other
  // inputs that the step needs.
  std::vector<StepInput> inputs;
  std::vector<Endpoint> fetches;
  // The nodes that the step runs, producers first.
  std::vector<NodeId> nodes;
  // Why a feed was left out. It is the caller's to report, after any missing
  // ops: with those, no feed would help.
  absl::Status feed_error;
};

// With no fetch and no target, the step fetches the default outputs.
absl::StatusOr<RequestedStep> ResolveStep(const proto::RunModelRequest& request,
                                          const TypedGraph& typed);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_REQUESTED_STEP_H_
