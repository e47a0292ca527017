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

  // 0 if unknown, as for an op that we lack.
  int NumOutputs(NodeId id) const { return std::ssize(types_[id]); }

  // If unknown, DType::kInvalid with an unknown rank.
  TensorType TypeOf(Endpoint tensor) const;

  // The nodes that read an output of this one, once for each edge.
  const std::vector<NodeId>& Readers(NodeId id) const { return readers_[id]; }

  // Marks the nodes that `starts` accepts, and their readers for as long as
  // `follows` does.
  using NodeTest = absl::FunctionRef<bool(NodeId)>;
  std::vector<bool> Spread(NodeTest starts, NodeTest follows) const;
  std::vector<bool> Downstream(NodeTest starts) const;

  // What the chosen signature calls the tensor; empty if nothing.
  std::string InputKey(Endpoint tensor) const;
  std::string OutputKey(Endpoint tensor) const;

  // These take a key of the chosen signature, or the name of a tensor. A key
  // wins over "node", but not over "node:port".
  absl::StatusOr<Endpoint> ResolveInput(std::string_view name) const;
  absl::StatusOr<Endpoint> ResolveOutput(std::string_view name) const;

  // As a user would type it after --feed: its key, or its name without ":0".
  std::string ShortName(Endpoint tensor) const;

 private:
  // One side of the chosen signature.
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

// Whether the node is an input that has no value unless it is fed. That goes
// for the end of an input pipeline too, since its data is its author's.
bool NeedsFeed(const Node& node);

// The constant that a PlaceholderWithDefault falls back on; else null.
const Literal* ConstantDefault(const Graph& graph, NodeId id);

bool IsVariable(const Node& node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_TYPED_GRAPH_H_
