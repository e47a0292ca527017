// A graph with the bodies of its functions written out, for people to look at.
// Unlike a plan, it has every node, and it needs no op that we may lack.

#ifndef STEPSCOPE_RUNTIME_RUNNER_FLAT_GRAPH_H_
#define STEPSCOPE_RUNTIME_RUNNER_FLAT_GRAPH_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/graph/graph.h"

namespace stepscope {

inline constexpr int kMaxOutlineNodes = 200'000;

struct FlatGraph {
  // Returns the tensor that `tensor` stands for, if it is the result of a plain
  // call.
  Endpoint ThroughCalls(Endpoint tensor) const;
  // Returns the constant or the variable whose value the node gives, if any.
  std::optional<NodeId> WeightOf(NodeId id) const;

  // The original nodes keep their ids. A function's nodes follow, under the
  // names that they run under. No node reads a plain call.
  Graph graph;
  // The results of the functions that each node names.
  absl::flat_hash_map<NodeId, std::vector<Endpoint>> results;
  // For each node, whether it only calls a function whose body is written out.
  std::vector<bool> is_plain_call;
  // Whether bodies were left out, so as to keep to kMaxOutlineNodes.
  bool cut_short = false;
};

FlatGraph Flatten(const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_FLAT_GRAPH_H_
