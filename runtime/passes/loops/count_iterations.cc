#include "runtime/passes/loops/count_iterations.h"

#include <algorithm>
#include <optional>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

bool IsIndexScalar(const TensorType& type) {
  return kIndexTypes.Contains(type.dtype) && type.shape == Shape();
}

std::optional<int64_t> ConstantIndex(const StepGraph& graph, Endpoint tensor) {
  const Tensor* value = graph.ConstantOf(tensor);
  if (value == nullptr || !IsIndexScalar(graph.TypeOf(tensor)))
    return std::nullopt;
  return *ToInteger(*value, "a counter");
}

class Counters {
 public:
  Counters(const StepGraph& outer, const StepNode& loop)
      : outer_(outer),
        loop_(loop),
        condition_(loop.bodies[0]),
        body_(loop.bodies[1]) {}

  // Whether the condition does nothing but compare counters with limits.
  bool Match() {
    const auto is_part = [&](const StepNode& node) {
      if (node.kind != StepNode::Kind::kKernel) return true;
      if (!node.Is(op_names::kLogicalAnd))
        return node.Is(op_names::kLess) && AddComparison(node);
      return std::ranges::all_of(node.inputs, [&](Endpoint input) {
        return condition_.nodes[input.node].kind == StepNode::Kind::kKernel;
      });
    };
    return condition_.targets.empty() &&
           condition_.nodes[condition_.fetches[0].node].kind ==
               StepNode::Kind::kKernel &&
           std::ranges::all_of(condition_.nodes, is_part) &&
           std::ranges::all_of(condition_.nodes, &std::vector<NodeId>::empty,
                               &StepNode::control_inputs);
  }

  void Rewrite(StepNode& loop) const {
    StepGraph& body = loop.bodies[1];
    const std::vector<int> uses = body.CountUses();
    std::vector<int64_t> idle;
    for (const int64_t counter : counters_) {
      const NodeId step = body.fetches[counter].node;
      if (step == body.feeds[counter] || uses[step] > 1 ||
          uses[body.feeds[counter]] > 1)
        continue;
      body.nodes[step].removal_reason = kReason;
      body.fetches[counter] = {body.feeds[counter], 0};
      idle.push_back(counter);
    }
    body.Compact();
    StepGraph& condition = loop.bodies[0];
    for (StepNode& node : condition.nodes) node.removal_reason = kReason;
    condition.fetches[0] = condition.AddConstant(
        condition.fetches[0].node, "unused", Tensor::Scalar(false));
    condition.Compact();
    loop.attrs.Set("_counters", counters_);
    loop.attrs.Set("_limit_inputs", limit_inputs_);
    loop.attrs.Set("_limit_values", limit_values_);
    loop.attrs.Set("_idle_counters", idle);
  }

 private:
  static constexpr std::string_view kReason =
      "its loop counts the iterations before it starts";

  // Returns which of the loop's values the tensor is, if it is an index.
  std::optional<int64_t> ValueOf(Endpoint tensor) const {
    const int64_t index = std::ranges::find(condition_.feeds, tensor.node) -
                          condition_.feeds.begin();
    if (index == std::ssize(condition_.feeds) ||
        !IsIndexScalar(outer_.TypeOf(loop_.inputs[index])))
      return std::nullopt;
    return index;
  }

  bool RisesByOne(int64_t index) const {
    const StepNode& sum = body_.nodes[body_.fetches[index].node];
    if (!sum.Has(op_traits::kAddition)) return false;
    const int own = sum.inputs[0].node == body_.feeds[index] ? 0 : 1;
    return sum.inputs[own].node == body_.feeds[index] &&
           sum.control_inputs.empty() &&
           ConstantIndex(body_, sum.inputs[1 - own]) == 1;
  }

  bool AddComparison(const StepNode& less) {
    const std::optional<int64_t> counter = ValueOf(less.inputs[0]);
    const std::optional<int64_t> limit = ValueOf(less.inputs[1]);
    const std::optional<int64_t> fixed =
        ConstantIndex(condition_, less.inputs[1]);
    if (!counter || !RisesByOne(*counter) ||
        !(fixed || (limit && PassesThrough(body_, *limit))))
      return false;
    counters_.push_back(*counter);
    limit_inputs_.push_back(limit.value_or(-1));
    limit_values_.push_back(fixed.value_or(0));
    return true;
  }

  const StepGraph& outer_;
  const StepNode& loop_;
  const StepGraph& condition_;
  const StepGraph& body_;
  std::vector<int64_t> counters_;
  std::vector<int64_t> limit_inputs_;
  std::vector<int64_t> limit_values_;
};

}  // namespace

void CountIterations(absl::Span<const Device> devices, const StepGraph& outer,
                     StepNode& loop) {
  // The GPU's compiler follows counters by itself, through the condition.
  if (!loop.Has(op_traits::kWhile) || devices[loop.placement.device].is_gpu() ||
      loop.bodies[1].has_dead_tensors)
    return;
  if (Counters counters(outer, loop); counters.Match()) counters.Rewrite(loop);
}

}  // namespace stepscope
