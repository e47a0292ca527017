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
  // The device that the node asks for: a full or partial name, or empty.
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
  // The node's name must be new. Its inputs may be nodes that are added later.
  NodeId Add(Node node);
  // Like Add, but gives the name a suffix if it is taken. Passes use this for
  // the nodes that they create.
  NodeId AddRenaming(Node node);

  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<Node>& nodes() const { return nodes_; }

  std::optional<NodeId> FindNode(std::string_view name) const;

  // Looks up "node" or "node:1". NOT_FOUND suggests the nearest name. The port
  // is not checked, because only the op's schema knows how many there are.
  absl::StatusOr<Endpoint> ResolveTensor(std::string_view name) const;

  // Returns the name in the form "node:1".
  std::string TensorName(Endpoint endpoint) const;

  // A graph with these functions and no nodes.
  Graph WithoutNodes() const;

  bool has_functions() const { return !functions_.empty(); }
  // Does nothing if the graph already has a function of that name.
  void AddFunction(std::shared_ptr<const Function> function);
  // Returns null if there is no such function.
  const Function* FindFunction(std::string_view name) const;
  // Returns the functions that these attributes name, and all that those name
  // or call in turn.
  std::vector<std::shared_ptr<const Function>> FunctionsNeededBy(
      const Attrs& attrs) const;
  // A library may name the function that computes another's gradient.
  void SetGradient(std::string function, std::string gradient);
  // Returns null unless the library names such a function.
  const Function* FindGradient(std::string_view function) const;

 private:
  std::vector<Node> nodes_;
  // Each key is a view of its function's name.
  absl::flat_hash_map<std::string_view, std::shared_ptr<const Function>>
      functions_;
  absl::flat_hash_map<std::string, std::string> gradients_;
  absl::flat_hash_map<std::string, NodeId> ids_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_GRAPH_H_
