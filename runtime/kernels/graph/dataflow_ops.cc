// Old-style control flow. Switch makes dead tensors and Merge gets past them.
// The ops that mark a loop's edges only pass their input on, because
// passes/nest_frames.h turns each loop into a _Frame.

#include <algorithm>
#include <utility>

#include "runtime/kernels/graph/pass_on.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/loop_body.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::Status Switch(KernelContext& context) {
  const Tensor& predicate = context.input(1);
  if (predicate.rank() != 0)
    return InvalidArgument("the predicate must be a scalar, but its shape is ",
                           predicate.shape());
  context.SetOutput(*predicate.data<bool>() ? 1 : 0, context.input(0));
  return absl::OkStatus();
}

// The last output is the default.
absl::Status SwitchByIndex(KernelContext& context) {
  ASSIGN_OR_RETURN(const int64_t index,
                   ToInteger(context.input(1), "the index"));
  const int last = context.num_outputs() - 1;
  context.SetOutput(index >= 0 && index < last ? static_cast<int>(index) : last,
                    context.input(0));
  return absl::OkStatus();
}

absl::Status SwitchShape(const ShapeContext& context) {
  std::ranges::fill(context.outputs, context.inputs[0]);
  return absl::OkStatus();
}

absl::Status Merge(KernelContext& context) {
  int live = 0;
  while (!context.input(live).has_value()) ++live;
  context.SetOutput(0, context.input(live));
  ASSIGN_OR_RETURN(Tensor * index,
                   context.AllocateOutput(1, DType::kInt32, {}));
  *index->mutable_data<int32_t>() = live;
  return absl::OkStatus();
}

absl::Status Select(KernelContext& context) {
  ASSIGN_OR_RETURN(const int32_t index,
                   ScalarOf<int32_t>(context.input(0), "the index"));
  if (index < 0 || index >= context.num_inputs() - 1)
    return InvalidArgument("the index must be between 0 and ",
                           context.num_inputs() - 2, ", not ", index);
  context.SetOutput(0, context.input(index + 1));
  return absl::OkStatus();
}

absl::Status MergeShape(const ShapeContext& context) {
  const Shape& first = context.inputs[0];
  const bool all_alike = std::ranges::all_of(
      context.inputs, [&](const Shape& shape) { return shape == first; });
  RETURN_IF_ERROR(ScalarShape(context));
  context.outputs[0] = all_alike ? first : Shape::UnknownRank();
  return absl::OkStatus();
}

// Runs its body until no NextIteration is alive, one iteration at a time.
class Frame final : public Kernel {
 public:
  explicit Frame(const KernelSpec& spec)
      : body_(*spec.subplans[0]),
        is_invariant_(spec.attrs.Ints("is_invariant")),
        back_edges_(spec.attrs.Int("back_edges")) {}

  absl::Status Run(KernelContext& context) const override {
    return body_.Open(context.resources(),
                      [&](LoopBody& body) { return Loop(body, context); });
  }

 private:
  absl::Status Loop(LoopBody& body, KernelContext& context) const {
    const int num_inputs = context.num_inputs();
    const int num_exits = context.num_outputs();
    LoopValues arguments(num_inputs + back_edges_);
    LoopValues results(num_exits + back_edges_);
    for (bool is_first = true;; is_first = false) {
      for (int i = 0; i < num_inputs; ++i) {
        if (is_first || is_invariant_[i] != 0) arguments[i] = context.input(i);
      }
      RETURN_IF_ERROR(
          body.Iterate(absl::MakeSpan(arguments), absl::MakeSpan(results)));
      for (int i = 0; i < num_exits; ++i) {
        if (results[i].has_value()) context.SetOutput(i, std::move(results[i]));
      }
      const absl::Span<Tensor> next =
          absl::MakeSpan(results).subspan(num_exits);
      if (std::ranges::none_of(next, &Tensor::has_value))
        return absl::OkStatus();
      std::ranges::move(next, arguments.begin() + num_inputs);
    }
  }

  const Subplan& body_;
  const std::vector<int64_t> is_invariant_;
  const int64_t back_edges_;
};

absl::Status Trigger(KernelContext& /*context*/) { return absl::OkStatus(); }

constexpr OpDefinition SwitchOp(std::string_view name,
                                std::string_view signature) {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type",
          .shape = SwitchShape,
          .cost = NoCost,
          .cpu = FromFunction<Switch>,
          .generic_over_objects = true,
          .traits = op_traits::kSwitch | op_traits::kMayGiveDeadTensor |
                    op_traits::kView};
}

constexpr OpDefinition MergeOp(std::string_view name,
                               std::string_view signature) {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type; N: int >= 1",
          .shape = MergeShape,
          .cost = NoCost,
          .cpu = FromFunction<Merge>,
          .generic_over_objects = true,
          .accepts_dead_inputs = true,
          .traits = op_traits::kMerge};
}

constexpr std::string_view kEnterAttrs =
    "T: type; frame_name: string; is_constant: bool = false; "
    "parallel_iterations: int = 10";

const OpRegistration kOps = {
    SwitchOp("Switch",
             "(data: T, pred: bool) -> (output_false: T, output_true: T)"),
    SwitchOp("RefSwitch",
             "(data: Ref(T), pred: bool) -> (output_false: Ref(T), "
             "output_true: Ref(T))"),
    {.name = "_SwitchN",
     .signature = "(data: T, output_index: int32) -> (outputs: num_outs * T)",
     .attrs = "T: type; num_outs: int >= 1",
     .shape = SwitchShape,
     .cost = NoCost,
     .cpu = FromFunction<SwitchByIndex>,
     .generic_over_objects = true,
     .traits = op_traits::kMayGiveDeadTensor | op_traits::kView |
               op_traits::kAllowedInGraphs},
    MergeOp("Merge", "(inputs: N * T) -> (output: T, value_index: int32)"),
    MergeOp("RefMerge",
            "(inputs: N * Ref(T)) -> (output: Ref(T), value_index: int32)"),
    OpaqueOp("RefSelect",
             "(index: int32, inputs: N * Ref(T)) -> (output: Ref(T))",
             "T: type; N: int >= 1", FromFunction<Select>, /*stateful=*/false),
    PassOnOp("RefExit", "(data: Ref(T)) -> (output: Ref(T))", "T: type")
        .With(op_traits::kLoopExit | op_traits::kIdentity),
    PassOnOp("RefNextIteration", "(data: Ref(T)) -> (output: Ref(T))",
             "T: type")
        .With(op_traits::kNextIteration | op_traits::kIdentity),
    PassOnOp("Enter", "(data: T) -> (output: T)", kEnterAttrs)
        .With(op_traits::kLoopEnter | op_traits::kIdentity),
    PassOnOp("RefEnter", "(data: Ref(T)) -> (output: Ref(T))", kEnterAttrs)
        .With(op_traits::kLoopEnter | op_traits::kIdentity),
    PassOnOp("Exit", "(data: T) -> (output: T)", "T: type")
        .With(op_traits::kLoopExit | op_traits::kIdentity),
    PassOnOp("NextIteration", "(data: T) -> (output: T)", "T: type")
        .With(op_traits::kNextIteration | op_traits::kIdentity),

    PassOnOp("LoopCond", "(input: bool) -> (output: bool)", "")
        .With(op_traits::kLoopCondition | op_traits::kIdentity),
    {.name = "ControlTrigger",
     .signature = "() -> ()",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = FromFunction<Trigger>,
     .accepts_dead_inputs = true},
    {.name = "_Frame",
     .signature = "(entered: Tin) -> (exits: Tout)",
     .attrs = "Tin: list(type); Tout: list(type); is_invariant: list(int); "
              "back_edges: int",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<Frame>,
     .stateful = true,
     .generic_over_objects = true,
     .accepts_dead_inputs = true,
     .traits = op_traits::kFrame | op_traits::kMayGiveDeadTensor},
};

}  // namespace
}  // namespace stepscope
