#include "runtime/devices/simulated/simulated_graph.h"

#include <algorithm>
#include <atomic>
#include <queue>
#include <random>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/graph_nodes.h"

namespace stepscope {

absl::StatusOr<SimulatedGraph> SimulatedGraph::Create(
    absl::Span<const GraphNode> nodes,
    absl::FunctionRef<absl::Status(const GraphNode&)> check) {
  static std::atomic<uint64_t> last_id = 0;
  SimulatedGraph graph;
  for (const GraphNode& given : nodes) {
    const int index = static_cast<int>(graph.nodes_.size());
    RETURN_IF_ERROR(CheckGraphNode(given, index));
    RETURN_IF_ERROR(check(given));
    for (const int earlier : given.after)
      graph.nodes_[earlier].successors.push_back(index);
    Node node = {.kind = given.kind,
                 .id = ++last_id,
                 .condition = given.condition,
                 .predecessors = static_cast<int>(given.after.size())};
    if (given.kind == GraphNode::Kind::kWork) node.work = *given.work;
    for (const std::vector<GraphNode>& body : given.bodies) {
      ASSIGN_OR_RETURN(SimulatedGraph inner, Create(body, check));
      node.bodies.push_back(std::move(inner));
    }
    graph.nodes_.push_back(std::move(node));
  }
  return graph;
}

void SimulatedGraph::Replay(Runner& runner, uint32_t seed) const {
  std::mt19937 random(seed);
  std::priority_queue<std::pair<uint32_t, int>> ready;
  const auto make_ready = [&](int index) {
    ready.emplace(seed % 2 == 1 ? index : random(), index);
  };
  std::vector<int> awaited(nodes_.size());
  for (int index = 0; index < nodes_.size(); ++index) {
    awaited[index] = nodes_[index].predecessors;
    if (awaited[index] == 0) make_ready(index);
  }
  while (!ready.empty()) {
    const Node& node = nodes_[ready.top().second];
    ready.pop();
    Run(node, runner, seed);
    for (const int successor : node.successors) {
      if (--awaited[successor] == 0) make_ready(successor);
    }
  }
}

void SimulatedGraph::Run(const Node& node, Runner& runner, uint32_t seed) {
  if (node.kind == GraphNode::Kind::kWork) {
    runner.Run(node.work, node.id);
  } else if (node.kind == GraphNode::Kind::kIf) {
    const size_t chosen = runner.Read(node.condition, sizeof(int32_t));
    node.bodies[std::min(chosen, node.bodies.size() - 1)].Replay(runner, seed);
  } else {
    while (runner.Read(node.condition, sizeof(bool)) != 0)
      node.bodies[0].Replay(runner, seed++);
  }
}

std::vector<std::vector<uint64_t>> SimulatedGraph::Ids() const {
  std::vector<std::vector<uint64_t>> all;
  for (const Node& node : nodes_) {
    std::vector<uint64_t>& ids = all.emplace_back();
    if (node.kind == GraphNode::Kind::kWork) ids.push_back(node.id);
    for (const SimulatedGraph& body : node.bodies) {
      for (const std::vector<uint64_t>& inner : body.Ids())
        ids.insert(ids.end(), inner.begin(), inner.end());
    }
  }
  return all;
}

}  // namespace stepscope
