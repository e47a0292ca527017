#include "runtime/runner/own_pipelines.h"

#include <algorithm>

#include "runtime/core/status_macros.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

const QueueRunner* RunnerOf(const TypedGraph& typed, const Node& reader) {
  if (!TraitsOf(reader.op).Has(op_traits::kDequeue)) return nullptr;
  const std::vector<QueueRunner>& runners = typed.model().queue_runners;
  for (const Endpoint input : reader.inputs) {
    const auto runner = std::ranges::find(
        runners, typed.graph()[input.node].name, &QueueRunner::queue);
    if (runner != runners.end()) return &*runner;
  }
  return nullptr;
}

}  // namespace

bool ReadsPipeline(const TypedGraph& typed, NodeId id) {
  const Node& node = typed.graph()[id];
  return (TraitsOf(node.op).Has(op_traits::kReadsIterator) && NeedsFeed(node) &&
          !node.inputs.empty()) ||
         RunnerOf(typed, node) != nullptr;
}

OwnPipelines::OwnPipelines(const TypedGraph& typed,
                           absl::Span<const NodeId> nodes) {
  const Graph& graph = typed.graph();
  for (const NodeId id : nodes) {
    const Node& node = graph[id];
    if (!ReadsPipeline(typed, id)) continue;
    ends_.push_back(node.name);
    // As in TensorFlow, all runners start, since one queue is filled from
    // others.
    if (RunnerOf(typed, node) != nullptr)
      runners_ = typed.model().queue_runners;
    const std::vector<NodeId>& users = typed.Readers(node.inputs[0].node);
    const auto initialiser = std::ranges::find_if(users, [&](NodeId user) {
      return TraitsOf(graph[user].op).Has(op_traits::kStartsIterator);
    });
    if (initialiser != users.end())
      initialisers_.push_back(graph[*initialiser].name);
  }
}

absl::Status OwnPipelines::Start(Engine& engine) const {
  if (!initialisers_.empty())
    RETURN_IF_ERROR(engine.RunOnce({.targets = initialisers_}, {}));
  for (const QueueRunner& runner : runners_)
    RETURN_IF_ERROR(engine.StartQueueRunner(runner));
  return absl::OkStatus();
}

}  // namespace stepscope
