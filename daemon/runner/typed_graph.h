// A graph with what is known of its tensors before any step, and with its edges
// in both directions.

#ifndef STEPSCOPE_DAEMON_RUNNER_TYPED_GRAPH_H_
#define STEPSCOPE_DAEMON_RUNNER_TYPED_GRAPH_H_

#include <string>
#include <vector>

#include "runtime/graph/graph.h"
#include "runtime/ops/op.h"

namespace stepscope {

class TypedGraph {
 public:
  // `graph` must outlive this.
  explicit TypedGraph(const Graph& graph);

  const Graph& graph() const { return graph_; }

  // 0 if unknown, as for an op that we lack.
  int NumOutputs(NodeId id) const { return std::ssize(types_[id]); }

  // If unknown, DType::kInvalid with an unknown rank.
  TensorType TypeOf(Endpoint tensor) const;

  // The nodes that read an output of this one, once for each edge.
  const std::vector<NodeId>& Readers(NodeId id) const { return readers_[id]; }

  // As a user would type it: without ":0".
  std::string ShortName(Endpoint tensor) const;

 private:
  const Graph& graph_;
  std::vector<std::vector<TensorType>> types_;
  std::vector<std::vector<NodeId>> readers_;
};

// Whether the node is an input that has no value unless it is fed.
bool NeedsFeed(const Node& node);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_TYPED_GRAPH_H_
