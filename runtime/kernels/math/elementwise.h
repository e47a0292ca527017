// Makes an element-wise op from a struct that says what it does to one element:
//
//   struct Sub {
//     // The dtypes. float16 and bfloat16 come with float.
//     static constexpr auto kTypes = kWideNumbers;
//     // Optional: the vectorised loop that replaces Apply for float32.
//     static constexpr auto kFloatLoop = &FloatBinaryLoops::sub;
//     // Optional: about how many cheap operations an element takes.
//     static constexpr int kWeight = 1;
//     // Optional, for a binary op: refuses some values of an integer y.
//     template <typename T> static absl::Status CheckIntegers(const Tensor& y);
//
//     template <typename T> static T Apply(T x, T y) { return Minus(x, y); }
//   };
//
//   const OpRegistration kOps = {BinaryOp<Sub>("Sub")};

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENTWISE_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENTWISE_H_

#include <string_view>

#include "runtime/kernels/math/broadcast.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/loops.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {

// Null if any value will do.
using OperandCheck = absl::Status (*)(const Tensor& y);

KernelOrError MakeUnaryKernel(UnaryLoop loop, double cycles_each, DType result);
KernelOrError MakeBinaryKernel(const BinaryFunction& function, DType result,
                               OperandCheck check = nullptr);

template <typename Op, typename T>
concept HasFloatLoop = std::is_same_v<T, float> && requires { Op::kFloatLoop; };

template <typename Op, typename T>
constexpr double CyclesEach() {
  double cycles = HasFloatLoop<Op, T> ? 0.5 : 0.25 * sizeof(T);
  if constexpr (requires { Op::kWeight; }) cycles *= Op::kWeight;
  return cycles;
}

template <typename Op, typename T>
using UnaryResult = decltype(Op::Apply(std::declval<T>()));
template <typename Op, typename T>
using BinaryResult = decltype(Op::Apply(std::declval<T>(), std::declval<T>()));

template <typename Op, typename T>
void PlainUnaryLoop(const void* input, void* output, int64_t count) {
  const auto* x = static_cast<const Stored<T>*>(input);
  auto* y = static_cast<Stored<UnaryResult<Op, T>>*>(output);
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < count; ++i) y[i] = Op::Apply(x[i]);
}

template <typename Op, typename T, bool kScalarX, bool kScalarY>
void PlainBinaryLoop(const void* first, const void* second, void* output,
                     int64_t count) {
  const auto* x = static_cast<const Stored<T>*>(first);
  const auto* y = static_cast<const Stored<T>*>(second);
  auto* z = static_cast<Stored<BinaryResult<Op, T>>*>(output);
  // A copy stays in a register, but that of a string would cost an allocation.
  using Scalar = std::conditional_t<std::is_trivially_copyable_v<T>,
                                    const Stored<T>, const T&>;
  Scalar scalar = kScalarX ? *x : *y;
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < count; ++i)
    z[i] = Op::Apply(kScalarX ? scalar : x[i], kScalarY ? scalar : y[i]);
}

template <typename Op, typename T>
BinaryFunction BinaryFunctionOf() {
  BinaryFunction function{.cycles_each = CyclesEach<Op, T>(),
                          .operand_size = sizeof(T),
                          .result_size = sizeof(BinaryResult<Op, T>)};
  if constexpr (HasFloatLoop<Op, T>) {
    function.loops = BestFloatBinaryLoops().*Op::kFloatLoop;
  } else {
    function.loops = {PlainBinaryLoop<Op, T, false, false>,
                      PlainBinaryLoop<Op, T, false, true>,
                      PlainBinaryLoop<Op, T, true, false>};
  }
  return function;
}

// For a kernel that does more than apply the function.
template <typename Op>
absl::StatusOr<BinaryFunction> FindBinaryFunction(DType dtype) {
  return VisitDType(Op::kTypes, dtype,
                    []<typename T>() -> absl::StatusOr<BinaryFunction> {
                      return BinaryFunctionOf<Op, T>();
                    });
}

template <typename Op, typename T>
UnaryLoop UnaryLoopOf() {
  if constexpr (HasFloatLoop<Op, T>) {
    return BestFloatUnaryLoops().*Op::kFloatLoop;
  } else {
    return PlainUnaryLoop<Op, T>;
  }
}

template <typename Op, typename T>
OperandCheck OperandCheckOf() {
  if constexpr (std::is_integral_v<T> &&
                requires { &Op::template CheckIntegers<int32_t>; }) {
    return Op::template CheckIntegers<T>;
  } else {
    return nullptr;
  }
}

template <typename Op>
KernelOrError UnaryKernelOf(const KernelSpec& spec) {
  return VisitDType(Op::kTypes, spec.attrs.Type("T"), []<typename T>() {
    return MakeUnaryKernel(UnaryLoopOf<Op, T>(), CyclesEach<Op, T>(),
                           kDTypeOf<UnaryResult<Op, T>>);
  });
}

template <typename Op>
KernelOrError BinaryKernelOf(const KernelSpec& spec) {
  return VisitDType(Op::kTypes, spec.attrs.Type("T"), []<typename T>() {
    return MakeBinaryKernel(BinaryFunctionOf<Op, T>(),
                            kDTypeOf<BinaryResult<Op, T>>,
                            OperandCheckOf<Op, T>());
  });
}

// The cost is one operation for each element, however the function is
// approximated.
template <typename Op>
constexpr OpDefinition UnaryOp(
    std::string_view name, std::string_view signature = "(x: T) -> (y: T)") {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type",
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<1>,
          .cpu = WithHalves<UnaryKernelOf<Op>>,
          .traits = op_traits::kElementwise};
}

template <typename Op, int kFlops = 1>
constexpr OpDefinition BinaryOp(
    std::string_view name,
    std::string_view signature = "(x: T, y: T) -> (z: T)") {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type",
          .shape = BroadcastShapeOfInputs,
          .cost = FlopsPerOutput<kFlops>,
          .cpu = WithHalves<BinaryKernelOf<Op>>,
          .traits = op_traits::kElementwise};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENTWISE_H_
