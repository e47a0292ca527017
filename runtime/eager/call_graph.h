// One eager operation as a graph, so that it is planned and run as any step is.

#ifndef STEPSCOPE_RUNTIME_EAGER_CALL_GRAPH_H_
#define STEPSCOPE_RUNTIME_EAGER_CALL_GRAPH_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

struct CallInput {
  DType dtype = DType::kInvalid;
  // Empty unless it is a resource on another task.
  std::string device;
};

struct CallGraph {
  Graph graph;
  // The inputs and the outputs, in order.
  StepSignature signature;
};

// `call` has the op or the function, its device and its attributes. `functions`
// has no nodes. A node of a function's body is called "FUNCTION/NODE".
absl::StatusOr<CallGraph> MakeCallGraph(Graph functions, Node call,
                                        absl::Span<const CallInput> inputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EAGER_CALL_GRAPH_H_
