#include "runtime/executor/tracing/compiled_nodes.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace stepscope {

std::vector<CompiledNode> CompiledNodes(const Listing& listing,
                                        const CompiledLaunches& launches) {
  std::vector<CompiledNode> nodes(listing.entries().size());
  if (launches.empty()) return nodes;
  const auto positions = listing.PositionsByAddress();
  for (const auto& [program, times] : launches) {
    const int64_t count = std::ssize(times);
    const auto add_launches = [&](const void* node) {
      std::ranges::copy(
          times, std::back_inserter(nodes[positions.at(node)].launch_nanos));
    };
    std::ranges::for_each(program->transfers, add_launches);
    int64_t kept_bytes = program->kept_bytes;
    for (const CompiledWork::Node& each : program->nodes) {
      const NodeId host = positions.at(each.host);
      nodes[positions.at(each.node)].host = host;
      if (each.node == each.host) add_launches(each.node);
      nodes[host].work.flops += each.cost.flops * count;
      nodes[host].work.bytes += each.cost.bytes * count;
      nodes[host].kept_bytes += std::exchange(kept_bytes, 0);
    }
  }
  return nodes;
}

}  // namespace stepscope
