#include "runtime/executor/regions/lower/control_flow.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/executor/regions/lower/fixed_loop.h"
#include "runtime/executor/regions/lower/gpu_control_flow.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/loop_body.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/portable/gpu_types.h"

namespace stepscope {
namespace {

// Whether a condition depends on elements that the host cannot find out.
bool GpuDecides(const SymbolicTensors& tensors, const Tensor& condition) {
  std::set<int> feeds;
  return condition.has_value() && condition.rank() == 0 &&
         !tensors.Preview(condition, feeds).has_value();
}

// A body as the node's kernel sees it.
class WalkedBody final : public Subplan {
 public:
  using Walk = std::function<absl::StatusOr<Tensors>(Tensors)>;

  explicit WalkedBody(Walk walk) : walk_(std::move(walk)) {}

  absl::StatusOr<Tensors> Call(
      Tensors arguments, const StepResources& /*resources*/) const override {
    return walk_(std::move(arguments));
  }

  absl::Status Open(
      const StepResources& /*resources*/,
      absl::FunctionRef<absl::Status(LoopBody&)> loop) const override {
    Iterations iterations(walk_);
    return loop(iterations);
  }

  // Only datasets detach their functions, and no dataset is lowered.
  std::shared_ptr<const Subplan> Detach() const override { return nullptr; }

 private:
  class Iterations final : public LoopBody {
   public:
    explicit Iterations(const Walk& walk) : walk_(walk) {}

    absl::Status Evaluate(absl::Span<const Tensor> arguments,
                          absl::Span<Tensor> results) override {
      return Run({arguments.begin(), arguments.end()}, results);
    }

    absl::Status Iterate(absl::Span<Tensor> arguments,
                         absl::Span<Tensor> results) override {
      return Run({std::move_iterator(arguments.begin()),
                  std::move_iterator(arguments.end())},
                 results);
    }

   private:
    absl::Status Run(Tensors arguments, absl::Span<Tensor> results) const {
      ASSIGN_OR_RETURN(Tensors fetches, walk_(std::move(arguments)));
      std::ranges::move(fetches, results.begin());
      return absl::OkStatus();
    }

    const Walk& walk_;
  };

  const Walk walk_;
};

// Runs the node's kernel, with `walk` in place of each run of a body.
absl::StatusOr<Tensors> RunOnHost(
    const StepNode& node, Bodies bodies, const Tensors& inputs,
    const StepResources& resources,
    absl::FunctionRef<absl::StatusOr<Tensors>(const Executor&, Tensors)> walk) {
  std::deque<WalkedBody> walked;
  std::vector<const Subplan*> subplans;
  for (const std::shared_ptr<const Executor>& body : bodies)
    subplans.push_back(&walked.emplace_back(
        [&](Tensors arguments) { return walk(*body, std::move(arguments)); }));
  const std::vector<const Tensor*> no_constants(inputs.size());
  ASSIGN_OR_RETURN(const std::unique_ptr<Kernel> kernel,
                   node.op->cpu({.attrs = node.attrs,
                                 .constant_inputs = no_constants,
                                 .node_name = node.name,
                                 .subplans = subplans}));
  return RunKernel(*kernel, inputs, static_cast<int>(node.outputs.size()),
                   resources);
}

// A recurrent layer's state usually starts as known zeros. It is made symbolic,
// so that the first iteration does the same steps as the others.
absl::Status HideMatrices(SymbolicTensors& tensors, Tensors& inputs) {
  for (Tensor& input : inputs) {
    if (tensors.IsSymbolic(input) || !kGpuFloatTypes.Contains(input.dtype()) ||
        input.rank() < 2 || input.num_elements() == 0)
      continue;
    ASSIGN_OR_RETURN(const ValueId constant, tensors.ValueOf(input));
    ASSIGN_OR_RETURN(input, tensors.TensorOf(constant));
  }
  return absl::OkStatus();
}

// Gives each argument a parameter of its own, even in an iteration where two
// happen to be the same tensor.
absl::Status SeparateArguments(SymbolicTensors& tensors, Tensors& arguments) {
  absl::flat_hash_set<Symbol> seen;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (!tensors.IsSymbolic(arguments[i]) ||
        !kGpuFloatTypes.Contains(arguments[i].dtype()))
      continue;
    Symbol symbol = tensors.SymbolOf(arguments[i]);
    if (seen.insert(symbol).second) continue;
    while (!seen.insert(symbol).second) ++symbol.alias;
    ASSIGN_OR_RETURN(arguments[i], tensors.TensorOf(symbol));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensors> LowerLoop(GraphWalker& walker, const StepNode& node,
                                  Bodies bodies, Tensors inputs) {
  SymbolicTensors& tensors = walker.tensors();
  RETURN_IF_ERROR(HideMatrices(tensors, inputs));
  StepState::Writes writes_before = walker.state().writes();
  bool gpu_decides = false;
  const std::optional<FrameLoop> frame =
      node.Has(op_traits::kFrame)
          ? FrameLoop::Of(node, bodies[0]->plan().graph())
          : std::nullopt;
  FixedLoop loop(tensors);
  const auto walk = [&](const Executor& body,
                        Tensors arguments) -> absl::StatusOr<Tensors> {
    RETURN_IF_ERROR(SeparateArguments(tensors, arguments));
    loop.BeginIteration();
    LoopPredicate predicate;
    if (frame) predicate.switches = frame->switches;
    absl::StatusOr<Tensors> results = walker.Walk(body, arguments, &predicate);
    gpu_decides = GpuDecides(tensors, std::exchange(predicate.computed, {}));
    if (results.ok() && node.Has(op_traits::kWhile) &&
        &body == bodies[0].get()) {
      // The kernel reads a scalar condition, and only the size of any other.
      const Tensor condition = std::move(results->front());
      gpu_decides = GpuDecides(tensors, condition);
      absl::StatusOr<Tensor> known =
          condition.rank() == 0 ? tensors.Read(condition)
                                : Tensor::Scalar(condition.num_elements() > 0);
      results = known.ok() ? absl::StatusOr<Tensors>(Tensors{*known})
                           : known.status();
    }
    const absl::Status ended = loop.EndIteration();
    return results.ok() && !ended.ok() ? ended : results;
  };
  absl::StatusOr<Tensors> outputs =
      RunOnHost(node, bodies, inputs, walker.resources(), walk);
  tensors.set_node(&node);
  if (gpu_decides) {
    walker.state().writes() = std::move(writes_before);
    return frame ? LowerGpuFrame(walker, node, *frame, *bodies[0],
                                 std::move(inputs))
                 : LowerGpuWhile(walker, *bodies[0], *bodies[1],
                                 std::move(inputs));
  }
  if (outputs.ok()) RETURN_IF_ERROR(loop.Finish());
  return outputs;
}

}  // namespace

absl::StatusOr<Tensors> LowerControlFlow(GraphWalker& walker,
                                         const StepNode& node, Bodies bodies,
                                         Tensors inputs) {
  if (node.Has(op_traits::kWhile | op_traits::kFrame))
    return LowerLoop(walker, node, bodies, std::move(inputs));
  if (node.Has(op_traits::kConditional) &&
      GpuDecides(walker.tensors(), inputs[0]))
    return LowerGpuConditional(walker, node, bodies, inputs);
  return RunOnHost(node, bodies, inputs, walker.resources(),
                   [&](const Executor& body, const Tensors& arguments) {
                     return walker.Walk(body, arguments);
                   });
}

}  // namespace stepscope
