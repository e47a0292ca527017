// A function of a graph's library.

#ifndef STEPSCOPE_RUNTIME_GRAPH_FUNCTION_H_
#define STEPSCOPE_RUNTIME_GRAPH_FUNCTION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// A tensor inside a function. Its port depends on the producer's schema,
// because a function names an output and counts within that.
struct FunctionTensor {
  // A body node, or else `~i` for the function's argument i.
  NodeId node = 0;
  std::string output;
  int32_t index = 0;
};

struct FunctionNode {
  std::string name;
  std::string op;
  std::string device;
  std::vector<FunctionTensor> inputs;
  // Body nodes or arguments, as in FunctionTensor.
  std::vector<NodeId> control_inputs;
  Attrs attrs;
};

struct Function {
  struct Argument {
    std::string name;
    DType dtype = DType::kInvalid;
  };

  std::string name;
  // A fault matters only to a step that calls the function.
  absl::Status fault;
  std::vector<Argument> arguments;
  std::vector<Argument> outputs;
  std::vector<FunctionNode> body;
  // One for each output.
  std::vector<FunctionTensor> results;

  // The body nodes that run for their effects.
  std::vector<NodeId> targets;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_FUNCTION_H_
