#include "runtime/devices/gpu/commands/captured_commands.h"

#include <algorithm>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"

namespace stepscope {
namespace {

std::vector<GraphNode> NodesOf(const BoundCommands& bound,
                               const CommandList& list) {
  std::vector<GraphNode> nodes;
  // For each command, the nodes after which it is complete.
  std::vector<std::vector<int>> ends;
  for (const Command& command : list) {
    std::vector<int> after;
    for (const int earlier : command.after)
      after.insert(after.end(), ends[earlier].begin(), ends[earlier].end());
    std::ranges::sort(after);
    after.erase(std::unique(after.begin(), after.end()), after.end());
    const auto append = [&](GraphNode node) {
      node.after = std::exchange(after, {static_cast<int>(nodes.size())});
      nodes.push_back(std::move(node));
    };
    for (const Work& work : command.work) append({.work = &work});
    if (!command.bodies.empty()) {
      GraphNode node = {.kind = command.kind == Command::Kind::kIf
                                    ? GraphNode::Kind::kIf
                                    : GraphNode::Kind::kWhile,
                        .condition = bound.AddressOf(command.reads[0])};
      for (const CommandList& body : command.bodies)
        node.bodies.push_back(NodesOf(bound, body));
      append(std::move(node));
    }
    ends.push_back(std::move(after));
  }
  return nodes;
}

}  // namespace

absl::StatusOr<CapturedCommands> CapturedCommands::Capture(
    const BoundCommands& bound, const CommandList& list) {
  CapturedCommands captured(bound.gpu().streams().compute(), list);
  const std::vector<GraphNode> nodes = NodesOf(bound, list);
  if (!nodes.empty()) {
    ASSIGN_OR_RETURN(captured.graph_, captured.stream_->CaptureGraph(nodes));
  }
  return captured;
}

absl::Status CapturedCommands::PrepareTracing() {
  if (graph_ == nullptr || expected_ != nullptr) return absl::OkStatus();
  auto expected = std::make_shared<ExpectedReplay>();
  ASSIGN_OR_RETURN(expected->ids, graph_->ActivityIds());
  for (const Command& command : *list_) {
    for (size_t i = 0; i < command.work.size(); ++i)
      expected->spans.push_back(SpanOfLaunch(command, i));
  }
  if (expected->ids.size() != expected->spans.size())
    return absl::InternalError("the CUDA graph has other nodes than commands");
  expected_ = std::move(expected);
  return absl::OkStatus();
}

absl::Status CapturedCommands::Replay(const DeviceObserver* observer) const {
  if (graph_ == nullptr) return absl::OkStatus();
  const auto queue = [&] { return stream_->Replay(*graph_); };
  if (observer == nullptr || observer->trace == nullptr) return queue();
  return observer->trace->AddReplay(observer->node, *stream_, expected_, queue);
}

}  // namespace stepscope
