// A function of a graph's library.

#ifndef STEPSCOPE_RUNTIME_GRAPH_FUNCTION_H_
#define STEPSCOPE_RUNTIME_GRAPH_FUNCTION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// A tensor inside a function. A function refers to a tensor by the name of an
// output and an index within that output, as in "split:output:1". Turning that
// into a port number needs the schema of the producing op.
struct FunctionTensor {
  // A body node, or else `~i` for the function's argument i.
  NodeId node = 0;
  // If this is empty, `index` is the port itself.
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
  // What is wrong with the function's definition, if anything. Only a step that
  // calls the function fails with this error.
  absl::Status fault;
  std::vector<Argument> arguments;
  std::vector<Argument> outputs;
  std::vector<FunctionNode> body;
  // The tensor that is returned for each of `outputs`.
  std::vector<FunctionTensor> results;

  // The body nodes that run for their effects.
  std::vector<NodeId> targets;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_FUNCTION_H_
