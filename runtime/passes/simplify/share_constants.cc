#include "runtime/passes/simplify/share_constants.h"

namespace stepscope {

void ShareConstants(SharedWeights& shared, StepGraph& graph) {
  constexpr int64_t kMinBytes = 4 << 10;
  for (StepNode& node : graph.nodes) {
    for (StepGraph& body : node.bodies) ShareConstants(shared, body);
    if (IsPlainData(node.value.dtype()) &&
        node.value.num_bytes() >= kMinBytes && node.value.device() == nullptr)
      node.value =
          *graph.shared_constants.emplace_back(shared.Intern(node.value));
  }
}

}  // namespace stepscope
