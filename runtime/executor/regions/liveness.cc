#include "runtime/executor/regions/liveness.h"

#include <algorithm>
#include <tuple>

#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Whether the exit gives a loop variable's last value, which is always alive.
bool FollowsLoopCondition(const StepGraph& body, Endpoint exit) {
  while (body.nodes[exit.node].Has(op_traits::kIdentity))
    exit = body.nodes[exit.node].inputs[exit.port];
  const StepNode& chooser = body.nodes[exit.node];
  if (!chooser.Has(op_traits::kSwitch) || exit.port != 0) return false;
  const StepNode& merge = body.nodes[chooser.inputs[0].node];
  return merge.Has(op_traits::kMerge) &&
         std::ranges::any_of(merge.inputs, [&](Endpoint input) {
           return body.nodes[input.node].kind == StepNode::Kind::kFeed;
         });
}

class Classifier {
 public:
  explicit Classifier(const StepGraph& graph)
      : graph_(graph),
        of_node_(graph.size(), kAlwaysAlive),
        is_alone_(graph.size()) {}

  std::vector<int> Run() && {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const StepNode& node = graph_.nodes[id];
      if (node.kind == StepNode::Kind::kFeed) {
        if (graph_.is_frame && graph_.has_dead_tensors)
          of_node_[id] = NewClass();
      } else if (node.op != nullptr) {
        is_alone_[id] = !PassesOnDeadness(node);
        of_node_[id] = node.Has(op_traits::kMerge) ? OfMerge(node)
                       : !is_alone_[id] || node.Has(op_traits::kSwitch)
                           ? OfInputs(node)
                           : NewClass();
      }
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (is_alone_[id]) of_node_[id] = kLivesAlone;
    }
    return std::move(of_node_);
  }

 private:
  static constexpr int kAlwaysAlive = 0;

  int NewClass() { return num_classes_++; }

  // Whether the node runs exactly if all of its inputs are alive, and then
  // gives no dead tensor.
  bool PassesOnDeadness(const StepNode& node) {
    if (!node.Has(op_traits::kFrame)) {
      return !node.op->accepts_dead_inputs &&
             !node.Has(op_traits::kRunsWhenDead |
                       op_traits::kMayGiveDeadTensor);
    }
    // A loop goes on without a variable that enters dead.
    const int joined = OfInputs(node);
    const auto is_invariant = node.attrs.Ints("is_invariant");
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (is_invariant[i] == 0 && OfTensor(node.inputs[i]) != joined)
        return false;
    }
    const StepGraph& body = node.bodies[0];
    return std::ranges::all_of(
        absl::MakeConstSpan(body.fetches).first(node.outputs.size()),
        [&](Endpoint exit) { return FollowsLoopCondition(body, exit); });
  }

  int OfTensor(Endpoint tensor) {
    const StepNode& node = graph_.nodes[tensor.node];
    if (!is_alone_[tensor.node] || node.Has(op_traits::kMerge))
      return of_node_[tensor.node];
    // Switches of one class on the same predicate choose alike.
    const Endpoint choice = node.Has(op_traits::kSwitch)
                                ? node.inputs[1]
                                : Endpoint{tensor.node, -1};
    const auto [side, is_new] =
        sides_.try_emplace({choice, of_node_[tensor.node], tensor.port});
    if (!is_new) return side->second;
    side->second = NewClass();
    joins_[{of_node_[tensor.node], side->second}] = side->second;
    if (node.Has(op_traits::kSwitch))
      side_keys_[side->second] = {choice, of_node_[tensor.node]};
    return side->second;
  }

  // Returns the class of a node that needs both classes alive.
  int Join(int a, int b) {
    if (a > b) std::swap(a, b);
    if (a == b || a == kAlwaysAlive) return b;
    const auto [joined, is_new] = joins_.try_emplace({a, b});
    if (is_new) {
      const int both = joined->second = NewClass();
      joins_[{a, both}] = both;
      joins_[{b, both}] = both;
      return both;
    }
    return joined->second;
  }

  int OfInputs(const StepNode& node) {
    int joined = kAlwaysAlive;
    for (const Endpoint input : node.inputs)
      joined = Join(joined, OfTensor(input));
    for (const NodeId control : node.control_inputs)
      joined = Join(joined, of_node_[control]);
    return joined;
  }

  // A Merge of the two sides of a Switch is alive whenever that Switch is.
  int OfMerge(const StepNode& merge) {
    if (merge.inputs.size() != 2) return NewClass();
    const int a = OfTensor(merge.inputs[0]);
    const int b = OfTensor(merge.inputs[1]);
    const auto first = side_keys_.find(a);
    const auto second = side_keys_.find(b);
    if (a == b || first == side_keys_.end() || second == side_keys_.end() ||
        first->second != second->second)
      return NewClass();
    return first->second.second;
  }

  const StepGraph& graph_;
  std::vector<int> of_node_;
  std::vector<bool> is_alone_;
  int num_classes_ = 1;
  // By the predicate, the class of the node that chooses, and its port.
  absl::flat_hash_map<std::tuple<Endpoint, int, int>, int> sides_;
  // The predicate and the Switch's class, for each side of a Switch.
  absl::flat_hash_map<int, std::pair<Endpoint, int>> side_keys_;
  absl::flat_hash_map<std::pair<int, int>, int> joins_;
};

}  // namespace

std::vector<int> LivenessClasses(const StepGraph& graph) {
  return Classifier(graph).Run();
}

}  // namespace stepscope
