#include "gui/models/transfers.h"

#include <algorithm>
#include <map>

namespace stepscope::gui {
namespace {

// A _Recv, a _Send, and the signal that stands for a control edge.
constexpr int kMaxHops = 3;

void AddCopyTime(const RunAnalysis& run, int node, Crossing& crossing) {
  for (int hop = 0; hop < kMaxHops && IsTransfer(run.nodes[node].op); ++hop) {
    if (run.nodes[node].ran())
      crossing.time_us =
          crossing.time_us.value_or(0) + run.nodes[node].cost.time_us;
    const std::vector<NodeInput>& inputs = run.activity.nodes[node].inputs;
    if (inputs.empty()) break;
    node = inputs.front().node;
  }
}

}  // namespace

bool IsTransfer(const QString& op) {
  return op == "_Send" || op == "_Recv" || op == "_HostSend" ||
         op == "_HostRecv";
}

NodeInput BeforeTransfer(const RunAnalysis& run, NodeInput input) {
  for (int hop = 0; hop < kMaxHops; ++hop) {
    const std::vector<NodeInput>& inputs =
        run.activity.nodes[input.node].inputs;
    const QString& op = run.nodes[input.node].op;
    if (inputs.empty() || !(IsTransfer(op) || (hop > 0 && op == "Const")))
      break;
    input = inputs.front();
  }
  return input;
}

std::vector<Crossing> FindCrossings(const RunAnalysis& run) {
  std::map<std::pair<NodeInput, int>, Crossing> found;
  for (size_t reader = 0; reader < run.nodes.size(); ++reader) {
    const int device = run.nodes[reader].device;
    for (const NodeInput input : run.activity.nodes[reader].inputs) {
      if (run.nodes[input.node].device == device) continue;
      const NodeInput tensor = BeforeTransfer(run, input);
      const std::vector<NodeOutput>& outputs = run.nodes[tensor.node].outputs;
      const auto [entry, is_new] = found.try_emplace({tensor, device});
      if (!is_new) continue;
      Crossing& crossing = entry->second = {tensor, device};
      if (tensor.port >= 0 && tensor.port < std::ssize(outputs))
        crossing.bytes = outputs[tensor.port].bytes;
      // A compiled GPU node's output has a size only where it arrives.
      if (const auto& arrived = run.nodes[reader].outputs;
          crossing.bytes == 0 && IsTransfer(run.nodes[reader].op) &&
          !arrived.empty())
        crossing.bytes = arrived.front().bytes;
      AddCopyTime(run, static_cast<int>(reader), crossing);
    }
  }
  std::vector<Crossing> crossings;
  crossings.reserve(found.size());
  for (const auto& [key, crossing] : found) crossings.push_back(crossing);
  std::ranges::stable_sort(
      crossings, std::greater<>(),
      [](const Crossing& each) { return std::pair(each.time_us, each.bytes); });
  return crossings;
}

}  // namespace stepscope::gui
