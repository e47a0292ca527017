// Builds graphs for tests, with one call for each node.

#ifndef STEPSCOPE_RUNTIME_GRAPH_GRAPH_TESTING_H_
#define STEPSCOPE_RUNTIME_GRAPH_GRAPH_TESTING_H_

#include <string>
#include <vector>

#include "runtime/graph/graph.h"

namespace stepscope {

// Inputs are spelled as in a NodeDef, and must exist already.
inline void AddNode(Graph& graph, const std::string& name,
                    const std::string& op,
                    const std::vector<std::string>& inputs = {},
                    const Attrs& attrs = {}, const std::string& device = "") {
  Node node{.name = name, .op = op, .device = device, .attrs = attrs};
  for (const std::string& input : inputs) {
    if (input.starts_with('^')) {
      node.control_inputs.push_back(graph.FindNode(input.substr(1)).value());
    } else {
      node.inputs.push_back(graph.ResolveTensor(input).value());
    }
  }
  graph.Add(std::move(node));
}

inline void AddConstant(Graph& graph, const std::string& name,
                        const Tensor& value) {
  AddNode(graph, name, "Const", {},
          {{"dtype", value.dtype()}, {"value", Literal(value)}});
}

inline void AddPlaceholder(Graph& graph, const std::string& name,
                           const Shape& shape = Shape::UnknownRank()) {
  AddNode(graph, name, "Placeholder", {},
          {{"dtype", DType::kFloat32}, {"shape", shape}});
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_GRAPH_TESTING_H_
