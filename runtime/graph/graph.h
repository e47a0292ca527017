// The user's graph, as loaded: nodes, edges and attributes. Nothing here knows
// what an op means, so a graph may hold ops that we cannot run, and cycles.

#ifndef STEPSCOPE_RUNTIME_GRAPH_GRAPH_H_
#define STEPSCOPE_RUNTIME_GRAPH_GRAPH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// A node's position in its graph.
using NodeId = int32_t;

// One output of a node.
struct Endpoint {
  NodeId node = 0;
  int32_t port = 0;

  auto operator<=>(const Endpoint&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Endpoint& endpoint) {
    return Hash::combine(std::move(hash), endpoint.node, endpoint.port);
  }
};

struct Node {
  std::string name;
  std::string op;
  // What the node asks for: a full or partial device name, or nothing.
  std::string device;
  std::vector<Endpoint> inputs;
  // The nodes that must finish first.
  std::vector<NodeId> control_inputs;
  Attrs attrs;

  bool NamesFunctions() const;
};

// Splits "node:1" into its name and port; "node" means port 0.
std::pair<std::string_view, int32_t> SplitTensorName(std::string_view name);

struct Function;

// Copies share the elements of their constants, and their functions.
class Graph {
 public:
  // The name must be new. Its inputs may be nodes that are added later.
  NodeId Add(Node node);
  // For a node that a pass made: a name that is taken gets a suffix.
  NodeId AddRenaming(Node node);

  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<Node>& nodes() const { return nodes_; }

  std::optional<NodeId> FindNode(std::string_view name) const;

  // Looks up "node" or "node:1". NOT_FOUND suggests the nearest name. The port
  // is not checked, because only the op's schema knows how many there are.
  absl::StatusOr<Endpoint> ResolveTensor(std::string_view name) const;

  // "node:1".
  std::string TensorName(Endpoint endpoint) const;

  // A graph with these functions and no nodes.
  Graph WithoutNodes() const;

  bool has_functions() const { return !functions_.empty(); }
  // The first function of a name stays.
  void AddFunction(std::shared_ptr<const Function> function);
  // Null if there is none.
  const Function* FindFunction(std::string_view name) const;

 private:
  std::vector<Node> nodes_;
  // The keys point into the functions.
  absl::flat_hash_map<std::string_view, std::shared_ptr<const Function>>
      functions_;
  absl::flat_hash_map<std::string, NodeId> ids_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_GRAPH_H_
