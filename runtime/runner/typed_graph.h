// A graph with what is known of its tensors before any step, with its edges in
// both directions, and with the names that a signature gives its tensors.

#ifndef STEPSCOPE_RUNTIME_RUNNER_TYPED_GRAPH_H_
#define STEPSCOPE_RUNTIME_RUNNER_TYPED_GRAPH_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "runtime/formats/model.h"
#include "runtime/graph/graph.h"
#include "runtime/ops/op.h"

namespace stepscope {

class TypedGraph {
 public:
  // `model` must outlive this.
  explicit TypedGraph(const Model& model);

  const Model& model() const { return model_; }
  const Graph& graph() const { return model_.graph; }

  // Returns 0 if the number is unknown, as for an op that we lack.
  int NumOutputs(NodeId id) const { return std::ssize(types_[id]); }

  // A type that is unknown has DType::kInvalid and an unknown rank.
  TensorType TypeOf(Endpoint tensor) const;

  // The nodes that read an output of node `id`, once for each edge.
  const std::vector<NodeId>& Readers(NodeId id) const { return readers_[id]; }

  // Spread marks the nodes that `starts` accepts. It then marks each reader of
  // a marked node that `follows` accepts, and so on. Downstream follows every
  // reader.
  using NodeTest = absl::FunctionRef<bool(NodeId)>;
  std::vector<bool> Spread(NodeTest starts, NodeTest follows) const;
  std::vector<bool> Downstream(NodeTest starts) const;

  // These return the chosen signature's key for the tensor, or "" if it has
  // none.
  std::string InputKey(Endpoint tensor) const;
  std::string OutputKey(Endpoint tensor) const;

  // These take a key of the chosen signature, or the name of a tensor. A key
  // wins over "node", but not over "node:port".
  absl::StatusOr<Endpoint> ResolveInput(std::string_view name) const;
  absl::StatusOr<Endpoint> ResolveOutput(std::string_view name) const;

  // Returns the name that a user would type after --feed: the tensor's key, or
  // its name without ":0".
  std::string ShortName(Endpoint tensor) const;

 private:
  // The inputs, or the outputs, of the chosen signature.
  struct Keys {
    absl::flat_hash_map<std::string_view, Endpoint> tensors;
    absl::flat_hash_map<Endpoint, const Signature::Entry*> entries;
  };

  absl::StatusOr<Endpoint> Resolve(const Keys& keys,
                                   std::string_view name) const;

  const Model& model_;
  std::vector<std::vector<TensorType>> types_;
  std::vector<std::vector<NodeId>> readers_;
  Keys inputs_;
  Keys outputs_;
};

// Whether the node is an input that has no value unless it is fed. The end of
// an input pipeline counts too, because its data files are on its author's
// machine.
bool NeedsFeed(const Node& node);

// Returns the constant that a PlaceholderWithDefault falls back on, or null for
// any other node.
const Literal* ConstantDefault(const Graph& graph, NodeId id);

bool IsVariable(const Node& node);

// Whether the node is a placeholder with a default value.
bool HasDefault(const Node& node);

// Whether the node's result is its one input, or that variable's value.
bool PassesValueOn(const Node& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_TYPED_GRAPH_H_
