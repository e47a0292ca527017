#include "runtime/passes/build/insert_watches.h"

namespace stepscope {
namespace {

class Inserter {
 public:
  Inserter(absl::Span<const TensorWatch> watches, std::vector<WatchSite>& sites)
      : watches_(watches), sites_(sites) {
    for (int index = 0; index < std::ssize(watches); ++index)
      by_node_[watches[index].node].push_back(index);
  }

  void Visit(StepGraph& graph) {
    Replacements tapped;
    const NodeId end = graph.size();
    for (NodeId id = 0; id < end; ++id) {
      StepNode& node = graph.nodes[id];
      tapped.ApplyTo(node.inputs);
      for (StepGraph& body : node.bodies) Visit(body);
      auto own = by_node_.find(node.name);
      if (own == by_node_.end() && node.origin != kNoOrigin)
        own = by_node_.find("*");
      if (own == by_node_.end()) continue;
      const auto num_outputs = static_cast<int32_t>(node.outputs.size());
      for (int32_t port = 0; port < num_outputs; ++port)
        tapped.Add({id, port}, Tap(graph, {id, port}, own->second));
    }
    tapped.Finish(graph);
  }

 private:
  // Returns the tensor after the last tap.
  Endpoint Tap(StepGraph& graph, Endpoint tensor,
               absl::Span<const int> watches) {
    const auto [id, port] = tensor;
    const TensorType type = graph.TypeOf(tensor);
    if (HoldsObject(type.dtype) || IsReference(type.dtype)) return tensor;
    for (const int index : watches) {
      const TensorWatch& watch = watches_[index];
      if (watch.port != port && watch.port != TensorWatch::kEveryPort) continue;
      const StepNode& node = graph.nodes[id];
      const int64_t site = std::ssize(sites_);
      sites_.push_back(
          {node.name, node.shown_op, port, node.placement.device, index});
      tensor = graph.AddKernel(id, absl::StrCat("watch_", site), "_Tap",
                               {{"T", type.dtype}, {"index", site}}, {tensor},
                               {type});
      graph.nodes[tensor.node].shown_op = watch.op();
      graph.targets.push_back(tensor.node);
    }
    return tensor;
  }

  const absl::Span<const TensorWatch> watches_;
  std::vector<WatchSite>& sites_;
  absl::flat_hash_map<std::string_view, std::vector<int>> by_node_;
};

}  // namespace

void InsertWatches(absl::Span<const TensorWatch> watches, StepGraph& graph) {
  if (!watches.empty()) Inserter(watches, graph.watch_sites).Visit(graph);
}

}  // namespace stepscope
