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
  // The device of a resource that lives on a different task. Otherwise empty.
  std::string device;
};

struct CallGraph {
  Graph graph;
  // The inputs and the outputs, in order.
  StepSignature signature;
};

// `call` names the op or the function, and has its device and attributes.
// `functions` is a graph with the client's functions and no nodes. In the
// result, a node of a function's body is called "FUNCTION/NODE".
absl::StatusOr<CallGraph> MakeCallGraph(Graph functions, Node call,
                                        absl::Span<const CallInput> inputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EAGER_CALL_GRAPH_H_
