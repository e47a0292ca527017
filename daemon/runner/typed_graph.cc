#include "daemon/runner/typed_graph.h"

#include "runtime/passes/describe_tensors.h"

namespace stepscope {

TypedGraph::TypedGraph(const Graph& graph)
    : graph_(graph), types_(DescribeTensors(graph)), readers_(graph.size()) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Endpoint input : graph[id].inputs)
      readers_[input.node].push_back(id);
  }
}

TensorType TypedGraph::TypeOf(Endpoint tensor) const {
  if (tensor.port < NumOutputs(tensor.node))
    return types_[tensor.node][tensor.port];
  return {DType::kInvalid, Shape::UnknownRank()};
}

std::string TypedGraph::ShortName(Endpoint tensor) const {
  return tensor.port == 0 ? graph_[tensor.node].name
                          : graph_.TensorName(tensor);
}

bool NeedsFeed(const Node& node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2";
}

}  // namespace stepscope
