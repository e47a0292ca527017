// The IR on which most passes work: the nodes that one step needs, with checked
// attributes, dtypes and devices. Passes edit it in place, and record on each
// node why they changed it or left it alone.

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
  // Whether no request, variable or state ties the node to its device, so that
  // PlaceByCosts may move it.
  bool is_free = false;
  // If the node is on a GPU only because a GPU is preferred, the leader of its
  // colocation group in the user's graph. Otherwise -1.
  NodeId unrequested_group = -1;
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

  // These four are set only if `kind` is kKernel.
  const Op* op = nullptr;
  Attrs attrs;
  std::vector<Endpoint> inputs;
  std::vector<NodeId> control_inputs;

  // Whether Partition added the node to carry a tensor, or the news that a node
  // has run, from one device to another.
  bool is_transfer = false;

  // The branches of a conditional, or the parts of a loop.
  std::vector<StepGraph> bodies;

  // For a dataset op, the definitions of its functions; see KernelSpec.
  std::vector<std::shared_ptr<const Function>> functions;

  // This is set only if `kind` is kConstant.
  Tensor value;

  // The user's nodes that a fused kernel stands for, itself included.
  std::vector<std::string> fused_nodes;
  std::vector<std::string> notes;
  // A pass that leaves the node without readers says why here. Compact then
  // copies the reason to StepGraph::removed.
  std::string removal_reason;

  // Whether the node runs this particular op; see op_names.h.
  bool Is(std::string_view op_name) const {
    return op != nullptr && op->name == op_name;
  }

  // Whether the node's op has at least one of the traits; see ops/op_traits.h.
  // A feed or a constant has no traits.
  bool Has(OpTraits any) const { return op != nullptr && op->Has(any); }
};

struct RemovedNode {
  std::string name;
  std::string op;
  std::string reason;
};

// A variable whose value, or only whose shape, the plan took for a constant.
struct FoldedVariable {
  Tensor handle;
  uint64_t version = 0;
  // It has a rank only if the plan did not take the value.
  Shape shape = Shape::UnknownRank();
};

// A tensor that one of the signature's watches matches.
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
  // Holding these pointers lets other plans of the session find the constants;
  // see share_constants.h.
  std::vector<std::shared_ptr<const Tensor>> shared_constants;
  // The watched tensors of this graph and of its bodies. Each _Tap node holds
  // an index into this list.
  std::vector<WatchSite> watch_sites;
  // Whether the feeds come during the step; see partial_step.h.
  bool awaits_feeds = false;
  // Whether a tensor may be dead, which means that it lies on the untaken side
  // of a Switch. That is so if the graph has a Switch or an old-style loop, or
  // is the body of such a loop.
  bool has_dead_tensors = false;
  // Whether the graph is the body of an old-style loop. Only then may its feeds
  // and fetches be dead.
  bool is_frame = false;

  int size() const { return static_cast<int>(nodes.size()); }

  // This does not look into the bodies of branches and loops.
  bool AnyNodeHas(OpTraits any) const;

  const TensorType& TypeOf(Endpoint tensor) const {
    return nodes[tensor.node].outputs[tensor.port];
  }

  // Returns null unless the tensor is a constant. The pointer is valid until a
  // node is added.
  const Tensor* ConstantOf(Endpoint tensor) const;
  std::vector<const Tensor*> ConstantInputs(const StepNode& node) const;

  // Appends a constant called "OWNER/_ROLE", on its owner's device.
  Endpoint AddConstant(NodeId owner, std::string_view role, Tensor value);

  // Appends a kernel called "OWNER/_ROLE", on its owner's device. Its
  // attributes are taken as they are.
  Endpoint AddKernel(NodeId owner, std::string_view role, std::string_view op,
                     Attrs attrs, std::vector<Endpoint> inputs,
                     std::vector<TensorType> outputs);

  // Appends a Reshape to a known shape, named and placed as by AddKernel.
  Endpoint AddReshape(NodeId owner, std::string_view role, Endpoint tensor,
                      Shape shape);

  // For each node, how often it is read, fetched or waited for.
  std::vector<int> CountUses() const;

  // The nodes that the feeds, fetches and targets need.
  NodeOrder NeededNodes() const;

  // Makes a target of each listed kernel that has lost its last reader, so that
  // its side effects and errors still happen.
  void KeepRunning(absl::Span<const NodeId> ids);

  // Drops the nodes that nothing needs any more, and restores the order. Every
  // NodeId may change.
  void Compact();
};

// Collects "read B in place of A" while a pass walks a graph in order. The pass
// calls ApplyTo on the inputs of each node that it reaches, and Finish at the
// end.
class Replacements {
 public:
  void Add(Endpoint from, Endpoint to) { replacements_[from] = to; }

  void ApplyTo(std::vector<Endpoint>& tensors) const;

  // Applies the replacements to the fetches, and compacts the graph.
  void Finish(StepGraph& graph) const;

 private:
  absl::flat_hash_map<Endpoint, Endpoint> replacements_;
};

// Returns the index of the node's input that becomes the first feed of its
// body. For an If that is 1, because input 0 chooses the branch.
int FirstArgument(const StepNode& node, const StepGraph& body);

// Whether a While's body returns argument `index` as it came.
bool PassesThrough(const StepGraph& body, size_t index);

// Turns a node without control inputs into a constant.
void MakeConstant(StepNode& node, Tensor value);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_STEP_GRAPH_H_
