#include "runtime/executor/live_tensors.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/cord.h"
#include "runtime/executor/plan/region_node.h"

namespace stepscope {

absl::Status WithLiveTensors(const absl::Status& error, const Plan& plan,
                             absl::Span<const Slot> slots) {
  constexpr size_t kMaxListed = 20;
  const StepGraph& graph = plan.graph();
  const auto tensor_at = [&](Endpoint tensor) -> const Tensor& {
    return slots[plan.SlotOf(tensor)].tensor;
  };
  std::vector<Endpoint> live;
  // Shared elements go under the node that came first.
  absl::flat_hash_set<const void*> seen;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (int port = 0; port < std::ssize(graph.nodes[id].outputs); ++port) {
      const Tensor& tensor = tensor_at({id, port});
      if (tensor.num_bytes() > 0 && seen.insert(tensor.bytes()).second)
        live.push_back({id, port});
    }
  }
  std::ranges::stable_sort(live, std::greater(), [&](Endpoint tensor) {
    return tensor_at(tensor).num_bytes();
  });

  std::string message =
      absl::StrCat(error.message(), "\nLive tensors, largest first (",
                   live.size(), " in all):");
  live.resize(std::min(live.size(), kMaxListed));
  for (const Endpoint each : live) {
    const ShownTensor shown = ShownTensorOf(graph, each);
    absl::StrAppend(&message, "\n  ", tensor_at(each).num_bytes(),
                    " bytes from ", shown.node, ":", shown.port, " (", shown.op,
                    "), ", tensor_at(each).Describe());
  }
  absl::Status result(error.code(), message);
  error.ForEachPayload([&](std::string_view key, const absl::Cord& value) {
    result.SetPayload(key, value);
  });
  return result;
}

}  // namespace stepscope
