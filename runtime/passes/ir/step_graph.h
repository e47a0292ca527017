// The part of a graph that one step needs, checked and typed. Passes rewrite
// it, and record on it why they did or did not.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_STEP_GRAPH_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_STEP_GRAPH_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/graph/dependency_order.h"
#include "runtime/graph/graph.h"
#include "runtime/ops/registry.h"

namespace stepscope {

struct Placement {
  // An index into the session's devices.
  int device = 0;
  std::string reason;
  // Whether the node did not get what it asked for.
  bool soft = false;
  // Whether nothing ties the node to its device.
  bool is_free = false;
};

// The origin of a node that a pass added.
inline constexpr NodeId kNoOrigin = -1;

struct StepGraph;

struct StepNode {
  enum class Kind { kFeed, kConstant, kKernel };

  Kind kind = Kind::kKernel;
  std::string name;
  // What users see: for a fused kernel its main op, and "_Arg" for a feed.
  std::string shown_op;
  // The node of the user's graph that it came from.
  NodeId origin = kNoOrigin;
  std::vector<TensorType> outputs;
  Placement placement;

  // Of a kKernel.
  const Op* op = nullptr;
  Attrs attrs;
  std::vector<Endpoint> inputs;
  std::vector<NodeId> control_inputs;

  // Whether it only carries a tensor, or a signal, between devices.
  bool is_transfer = false;

  // The branches of a conditional, or the parts of a loop.
  std::vector<StepGraph> bodies;

  // Of a kConstant.
  Tensor value;

  // The user's nodes that a fused kernel stands for, itself included.
  std::vector<std::string> fused_nodes;
  std::vector<std::string> notes;
  // Set by the pass that leaves the node unused.
  std::string removal_reason;

  bool Is(std::string_view op_name) const {
    return op != nullptr && op->name == op_name;
  }
};

struct RemovedNode {
  std::string name;
  std::string op;
  std::string reason;
};

// A variable whose value the plan took for a constant.
struct FoldedVariable {
  Tensor handle;
  uint64_t version = 0;
};

// One tensor under one of the signature's watches.
struct WatchSite {
  std::string node;
  std::string op;
  int port = 0;
  int device = 0;
  // An index into the watches.
  int watch = 0;
};

struct StepGraph {
  // Between passes, every node comes after those that it depends on.
  std::vector<StepNode> nodes;
  // In the order of the StepSignature. Passes may add targets.
  std::vector<NodeId> feeds;
  std::vector<Endpoint> fetches;
  std::vector<NodeId> targets;
  std::vector<RemovedNode> removed;
  std::vector<FoldedVariable> folded_variables;
  // While these are held, other plans find the constants; see
  // share_constants.h.
  std::vector<std::shared_ptr<const Tensor>> shared_constants;
  // Those of the bodies too. A _Tap has the index of its own.
  std::vector<WatchSite> watch_sites;
  // Whether the feeds come during the step; see partial_step.h.
  bool awaits_feeds = false;
  // Whether it has a Switch or an old-style loop, or is the body of such a
  // loop.
  bool has_dead_tensors = false;
  // Only such a body may be fed, and may return, a dead tensor.
  bool is_frame = false;

  int size() const { return static_cast<int>(nodes.size()); }

  const TensorType& TypeOf(Endpoint tensor) const {
    return nodes[tensor.node].outputs[tensor.port];
  }

  // Null unless the tensor is a constant. Valid until a node is added.
  const Tensor* ConstantOf(Endpoint tensor) const;
  std::vector<const Tensor*> ConstantInputs(const StepNode& node) const;

  // Appends a constant called "OWNER/_ROLE", on its owner's device.
  Endpoint AddConstant(NodeId owner, std::string_view role, Tensor value);

  // Appends a kernel called "OWNER/_ROLE", on its owner's device. Its
  // attributes are taken as they are.
  Endpoint AddKernel(NodeId owner, std::string_view role, std::string_view op,
                     Attrs attrs, std::vector<Endpoint> inputs,
                     std::vector<TensorType> outputs);

  // The same for a Reshape to a known shape.
  Endpoint AddReshape(NodeId owner, std::string_view role, Endpoint tensor,
                      Shape shape);

  // For each node, how often it is read, fetched or waited for.
  std::vector<int> CountUses() const;

  // The nodes that the feeds, fetches and targets need.
  NodeOrder NeededNodes() const;

  // Makes targets of those of these kernels that nothing needs any more.
  void KeepRunning(absl::Span<const NodeId> ids);

  // Drops the nodes that nothing needs any more, and restores the order. Every
  // NodeId may change.
  void Compact();
};

// Tensors that stand in for others, during one sweep over a graph in order.
class Replacements {
 public:
  void Add(Endpoint from, Endpoint to) { replacements_[from] = to; }

  void ApplyTo(std::vector<Endpoint>& tensors) const;

  // Applies them to the fetches, and compacts the graph.
  void Finish(StepGraph& graph) const;

 private:
  absl::flat_hash_map<Endpoint, Endpoint> replacements_;
};

// Which of a node's inputs is the first feed of its body. Before it come those
// that choose the branch.
int FirstArgument(const StepNode& node, const StepGraph& body);

// Turns a node without control inputs into a constant.
void MakeConstant(StepNode& node, Tensor value);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_STEP_GRAPH_H_
