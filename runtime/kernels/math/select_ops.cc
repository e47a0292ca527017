// Chooses each element from one of two tensors.

#include <cstdint>
#include <cstring>
#include <string>

#include "runtime/kernels/math/broadcast.h"
#include "runtime/kernels/math/loops.h"
#include "runtime/ops/formula.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 1;

// One stretch of the output. Each operand advances by its stride, 0 or 1.
struct Stretch {
  const uint8_t* condition;
  const std::byte* t;
  const std::byte* e;
  std::byte* output;
  int64_t count;
};

// Moves bits, so that a loop serves every dtype of one size. The C library's
// memcpy is a checked call under _FORTIFY_SOURCE, and is not vectorised.
template <typename Word, int kStrideT, int kStrideE>
void ChooseWords(Stretch s) {
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < s.count; ++i) {
    Word t;
    Word e;
    __builtin_memcpy(&t, s.t + i * kStrideT * sizeof(Word), sizeof(Word));
    __builtin_memcpy(&e, s.e + i * kStrideE * sizeof(Word), sizeof(Word));
    const Word chosen = s.condition[i] != 0 ? t : e;
    __builtin_memcpy(s.output + i * sizeof(Word), &chosen, sizeof(Word));
  }
}

template <typename Word>
void ChoosePlain(const Stretch& s, const OperandOffsets& strides) {
  if (strides[0] == 0) {
    const bool condition = *s.condition != 0;
    const std::byte* from = condition ? s.t : s.e;
    if (strides[condition ? 1 : 2] != 0) {
      std::memmove(s.output, from, s.count * sizeof(Word));
      return;
    }
    for (int64_t i = 0; i < s.count; ++i)
      std::memmove(s.output + i * sizeof(Word), from, sizeof(Word));
  } else if (strides[1] == 0) {
    (strides[2] == 0 ? ChooseWords<Word, 0, 0> : ChooseWords<Word, 0, 1>)(s);
  } else {
    (strides[2] == 0 ? ChooseWords<Word, 1, 0> : ChooseWords<Word, 1, 1>)(s);
  }
}

template <typename T>
void ChooseByAssigning(const Stretch& s, const OperandOffsets& strides) {
  const auto* t = reinterpret_cast<const T*>(s.t);
  const auto* e = reinterpret_cast<const T*>(s.e);
  auto* output = reinterpret_cast<T*>(s.output);
  for (int64_t i = 0; i < s.count; ++i)
    output[i] = s.condition[i * strides[0]] != 0 ? t[i * strides[1]]
                                                 : e[i * strides[2]];
}

auto ChooserFor(DType dtype) {
  if (dtype == DType::kString) return ChooseByAssigning<std::string>;
  if (HoldsObject(dtype)) return ChooseByAssigning<ObjectElement>;
  switch (DTypeSize(dtype)) {
    case 1:
      return ChoosePlain<uint8_t>;
    case 2:
      return ChoosePlain<uint16_t>;
    case 4:
      return ChoosePlain<uint32_t>;
    case 8:
      return ChoosePlain<uint64_t>;
    default:
      return ChoosePlain<__uint128_t>;
  }
}

// The condition, seen in `condition_shape`, and the values broadcast to
// `shape`.
absl::Status Choose(KernelContext& context, const Shape& condition_shape,
                    const Shape& shape) {
  const auto* condition = context.input(0).data<uint8_t>();
  const Tensor& t = context.input(1);
  const Tensor& e = context.input(2);
  if (context.input(0).num_elements() == 1) {
    const Tensor& chosen = *condition != 0 ? t : e;
    if (chosen.shape() == shape) {
      context.SetOutput(0, chosen);
      return absl::OkStatus();
    }
  }
  ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                        {1, 2}, 0, t.dtype(), shape));
  if (output->num_elements() == 0) return absl::OkStatus();
  RETURN_IF_ERROR(AdmitBroadcastText(t, e, *output));

  const BroadcastAxes axes =
      CollapseBroadcast(shape, {&condition_shape, &t.shape(), &e.shape()});
  const auto choose = ChooserFor(t.dtype());
  const int64_t size = DTypeSize(t.dtype());
  context.pool().ParallelFor(
      output->num_elements(), kCyclesEach, [&](int64_t begin, int64_t end) {
        ForEachRun(axes, begin, end,
                   [&](int64_t position, const OperandOffsets& offsets,
                       int64_t count) {
                     choose(
                         {condition + offsets[0], t.bytes() + offsets[1] * size,
                          e.bytes() + offsets[2] * size,
                          output->mutable_bytes() + position * size, count},
                         axes[0].strides);
                   });
      });
  return absl::OkStatus();
}

absl::StatusOr<Shape> SelectedShape(const Shape& condition, const Shape& t,
                                    const Shape& e) {
  ASSIGN_OR_RETURN(Shape values, MergeShapes(t, e));
  if (!values.has_rank() || condition.rank() == 0) return values;
  const bool fits =
      condition.rank() == 1
          ? values.rank() > 0 && DimsAgree(condition[0], values[0])
          : MergeShapes(condition, values).ok();
  if (fits) return values;
  return InvalidArgument("the condition ", condition,
                         " must be a scalar, have the shape of the values ",
                         values,
                         " or be a vector as long as their first dimension");
}

absl::Status SelectShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(
      context.outputs[0],
      SelectedShape(context.inputs[0], context.inputs[1], context.inputs[2]));
  return absl::OkStatus();
}

absl::Status Select(KernelContext& context) {
  Shape condition = context.input(0).shape();
  ASSIGN_OR_RETURN(const Shape shape,
                   SelectedShape(condition, context.input(1).shape(),
                                 context.input(2).shape()));
  // A vector chooses whole rows, unlike in NumPy's broadcasting.
  while (condition.rank() < shape.rank()) condition.Append(1);
  return Choose(context, condition, shape);
}

absl::Status SelectV2(KernelContext& context) {
  const Shape& condition = context.input(0).shape();
  ASSIGN_OR_RETURN(
      const Shape values,
      BroadcastShapes(context.input(1).shape(), context.input(2).shape()));
  ASSIGN_OR_RETURN(const Shape shape, BroadcastShapes(condition, values));
  return Choose(context, condition, shape);
}

// The kernels above move bits instead, so that they take every dtype.
constexpr auto kChoice = [](Truth condition, Number t, Number e) {
  return formula::Select(condition, t, e);
};
constexpr ScalarExpression kByRows =
    ExpressionOf(kChoice, OperandShapes::kOwnRule);
constexpr ScalarExpression kByElements =
    ExpressionOf(kChoice, OperandShapes::kBroadcast);

constexpr std::string_view kSignature =
    "(condition: bool, t: T, e: T) -> (output: T)";

const OpRegistration kOps = {
    {.name = "Select",
     .signature = kSignature,
     .attrs = "T: type",
     .shape = SelectShape,
     .cost = FlopsPerOutput<1>,
     .cpu = FromFunction<Select>,
     .generic_over_objects = true,
     .expression = &kByRows},
    {.name = "SelectV2",
     .signature = kSignature,
     .attrs = "T: type",
     .shape = BroadcastShapeOfInputs,
     .cost = FlopsPerOutput<1>,
     .cpu = FromFunction<SelectV2>,
     .generic_over_objects = true,
     .traits = op_traits::kElementwise,
     .expression = &kByElements},
};

}  // namespace
}  // namespace stepscope
