#include "runtime/passes/build/partial_step.h"

#include <utility>

namespace stepscope {

void MakePartial(StepGraph& graph) {
  for (int index = 0; index < std::ssize(graph.feeds); ++index) {
    StepNode& feed = graph.nodes[graph.feeds[index]];
    feed.kind = StepNode::Kind::kKernel;
    feed.op = FindOp("_Await");
    feed.attrs = {{"T", feed.outputs[0].dtype}, {"index", index}};
  }
  const std::vector<Endpoint> fetches = std::exchange(graph.fetches, {});
  for (int index = 0; index < std::ssize(fetches); ++index) {
    const Endpoint fetch = fetches[index];
    const Endpoint alive = graph.AddConstant(
        fetch.node, absl::StrCat("alive_", index), Tensor::Scalar(true));
    graph.targets.push_back(
        graph
            .AddKernel(fetch.node, absl::StrCat("deliver_", index), "_Deliver",
                       {{"T", graph.TypeOf(fetch).dtype}, {"index", index}},
                       {fetch, alive}, {})
            .node);
  }
}

}  // namespace stepscope
