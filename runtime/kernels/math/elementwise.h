// The CPU kernels and plain loops of element-wise ops.
//
// Most such ops are declared by a formula; see expression_op.h. An op that the
// primitives cannot express, such as Lgamma or LeftShift, is declared here by a
// struct instead. It then runs only on the CPU, and is never fused:
//
//   struct LeftShift {
//     // The dtypes. float16 and bfloat16 come with float.
//     static constexpr auto kTypes = kIntegerTypes;
//     // Optional: about how many cheap operations an element takes.
//     static constexpr int kWeight = 1;
//     template <typename T> static T Apply(T x, T y) { ... }
//   };
//
//   const OpRegistration kOps = {BinaryOp<LeftShift>("LeftShift")};

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENTWISE_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENTWISE_H_

#include <string_view>

#include "runtime/kernels/math/broadcast.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/element_function.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/loops.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {

KernelOrError MakeUnaryKernel(const ElementFunction& function, DType result);
KernelOrError MakeBinaryKernel(const ElementFunction& function, DType result);

// The kernel of an op whose expression has CPU loops.
KernelOrError MakeExpressionKernel(const ScalarExpression& expression,
                                   const KernelSpec& spec);

// `Function` is made from the node's attributes, and called with two elements.
template <typename Function, typename T>
using ResultOf = std::invoke_result_t<Function, const T&, const T&>;

template <typename Function, typename T, OperandForm kForm>
void PlainLoop(const void* first, const void* second, const float* attributes,
               void* output, int64_t count) {
  constexpr bool kScalarX = kForm == OperandForm::kScalarVector;
  constexpr bool kScalarY = kForm == OperandForm::kVectorScalar;
  const auto* x = static_cast<const T*>(first);
  const auto* y = static_cast<const T*>(second);
  auto* z = static_cast<Stored<ResultOf<Function, T>>*>(output);
  if (count == 0) return;
  const Function function(attributes);
  // A copy stays in a register, but that of a string would cost an allocation.
  using Scalar =
      std::conditional_t<std::is_trivially_copyable_v<T>, const T, const T&>;
  Scalar scalar = kScalarX ? *x : *y;
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < count; ++i)
    z[i] = function(kScalarX ? scalar : x[i], kScalarY ? scalar : y[i]);
}

// `weight` is about how many cheap operations an element takes. Only a function
// that broadcasts needs the loops for a scalar operand.
template <typename Function, typename T, bool kBroadcasts>
ElementLoops PlainLoops(int weight) {
  using enum OperandForm;
  ElementLoops loops{{PlainLoop<Function, T, kVectorVector>},
                     0.25 * sizeof(T) * weight};
  if constexpr (kBroadcasts) {
    loops.by_form[1] = PlainLoop<Function, T, kVectorScalar>;
    loops.by_form[2] = PlainLoop<Function, T, kScalarVector>;
  }
  return loops;
}

// Makes a struct's Apply the Function of a PlainLoop.
template <typename Op, int kInputs>
struct StructFunction {
  explicit StructFunction(const float* /*attributes*/) {}

  template <typename T>
  auto operator()(const T& x, [[maybe_unused]] const T& y) const {
    if constexpr (kInputs == 1) {
      return Op::Apply(x);
    } else {
      return Op::Apply(x, y);
    }
  }
};

// The kernel that applies a struct to elements of type T.
template <typename Op, typename T, int kInputs>
KernelOrError MakeStructKernel(
    DType result = kDTypeOf<ResultOf<StructFunction<Op, kInputs>, T>>) {
  int weight = 1;
  if constexpr (requires { Op::kWeight; }) weight = Op::kWeight;
  const ElementFunction function(
      PlainLoops<StructFunction<Op, kInputs>, T, kInputs == 2>(weight),
      sizeof(T), DTypeSize(result));
  return kInputs == 1 ? MakeUnaryKernel(function, result)
                      : MakeBinaryKernel(function, result);
}

template <typename Op>
KernelOrError UnaryKernelOf(const KernelSpec& spec) {
  return VisitDType(Op::kTypes, spec.attrs.Type("T"),
                    []<typename T>() { return MakeStructKernel<Op, T, 1>(); });
}

template <typename Op>
KernelOrError BinaryKernelOf(const KernelSpec& spec) {
  return VisitDType(Op::kTypes, spec.attrs.Type("T"),
                    []<typename T>() { return MakeStructKernel<Op, T, 2>(); });
}

// The cost is one operation for each element, however the function is
// approximated.
template <typename Op>
constexpr OpDefinition UnaryOp(std::string_view name) {
  return {.name = name,
          .signature = "(x: T) -> (y: T)",
          .attrs = "T: type",
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<1>,
          .cpu = WithHalves<UnaryKernelOf<Op>>,
          .traits = op_traits::kElementwise};
}

template <typename Op>
constexpr OpDefinition BinaryOp(
    std::string_view name,
    std::string_view signature = "(x: T, y: T) -> (z: T)") {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type",
          .shape = BroadcastShapeOfInputs,
          .cost = FlopsPerOutput<1>,
          .cpu = WithHalves<BinaryKernelOf<Op>>,
          .traits = op_traits::kElementwise};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENTWISE_H_
