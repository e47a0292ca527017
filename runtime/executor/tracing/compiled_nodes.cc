#include "runtime/executor/tracing/compiled_nodes.h"

#include <utility>

namespace stepscope {

std::vector<CompiledNode> CompiledNodes(const Listing& listing,
                                        const CompiledLaunches& launches) {
  std::vector<CompiledNode> nodes(listing.entries().size());
  if (launches.empty()) return nodes;
  const auto positions = listing.PositionsByAddress();
  for (const auto& [program, count] : launches) {
    int64_t kept_bytes = program->kept_bytes;
    for (const CompiledWork::Node& each : program->nodes) {
      const NodeId host = positions.at(each.host);
      nodes[positions.at(each.node)].host = host;
      nodes[host].work.flops += each.cost.flops * count;
      nodes[host].work.bytes += each.cost.bytes * count;
      nodes[host].kept_bytes += std::exchange(kept_bytes, 0);
    }
  }
  return nodes;
}

}  // namespace stepscope
