// Declares an element-wise op by its formula (ops/formula.h):
//
//   constexpr auto kSoftsign = [](Number x) { return x / (Abs(x) + 1); };
//   const OpRegistration kOps = {ExpressionOp<kSoftsign>({.name =
//   "Softsign"})};
//
// The compiler turns the formula into one loop for each dtype, so an op of
// several primitives still passes over memory once. The op then also has a
// cost, runs on a GPU and can be fused, with no further code.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_EXPRESSION_OP_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_EXPRESSION_OP_H_

#include <algorithm>
#include <array>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/kernels/math/simd_targets.h"
#include "runtime/ops/formula.h"
#include "runtime/ops/portable/scalar_arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/math/float_program-inl.h"
#include "hwy/foreach_target.h"
#include "runtime/kernels/math/float_program-inl.h"

namespace stepscope {

// About how many cheap operations an element takes. Cheap primitives beyond the
// first count as nothing, because the loop waits for memory anyway.
constexpr int WeightOf(const ScalarProgram& program) {
  using enum ScalarOp;
  int weight = 1;
  for (const ScalarStep& step : program) {
    const ScalarOp op = step.op;
    if (op == kSqrt || op == kDiv || op == kFloorDiv) {
      weight += 1;
    } else if (op == kErf || op == kErfc || op == kAtan2) {
      weight += 7;
    } else if (op == kMod || op == kPow) {
      weight += 11;
    } else if (op == kTan || (op >= kAsin && op <= kAtanh)) {
      weight += 17;
    } else if (!TakesAnyIntegers(op)) {
      weight += op == kExp || op == kExpm1 || op == kLog ? 3 : 4;
    }
  }
  return weight;
}

// Whether float_program-inl.h has each of the program's primitives. If not,
// float32 gets a plain loop like the other dtypes.
constexpr bool IsVectorised(const ScalarProgram& program) {
  return std::ranges::none_of(program, [](const ScalarStep& step) {
    return step.op == ScalarOp::kMod ||
           (step.op >= ScalarOp::kAsin && step.op <= ScalarOp::kAtanh);
  });
}

// A formula as the Function of a PlainLoop.
template <auto kFormula, typename T>
class FormulaFunction {
 public:
  explicit FormulaFunction(const float* attributes) {
    std::copy_n(attributes, attributes_.size(), attributes_.begin());
  }

  auto operator()(T x, T y) const {
    const T result = Value<kProgram.num_inputs + kProgram.num_steps - 1>(x, y);
    if constexpr (formula::Signature<decltype(kFormula)>::kGivesTruth) {
      return result != T{0};
    } else {
      return result;
    }
  }

 private:
  static constexpr const ScalarProgram& kProgram = kProgramOf<kFormula>;

  // The compiler merges the repeated calls for a value that has two readers.
  template <int kValue>
  [[gnu::always_inline]] T Value(T x, T y) const {
    if constexpr (kValue < kProgram.num_inputs) {
      return kValue == 0 ? x : y;
    } else {
      constexpr int kStep = kValue - kProgram.num_inputs;
      constexpr ScalarOp kOp = kProgram.steps[kStep].op;
      const T first = Operand<kStep, 0>(x, y);
      if constexpr (kOp == ScalarOp::kSelect) {
        // This spares the library calls of the branch that is not taken.
        return first != T{0} ? Operand<kStep, 1>(x, y)
                             : Operand<kStep, 2>(x, y);
      } else {
        return ApplyScalarOp(kOp, first, Operand<kStep, 1>(x, y), T{0});
      }
    }
  }

  template <int kStep, int kPosition>
  [[gnu::always_inline]] T Operand(T x, T y) const {
    constexpr ScalarStep kOwn = kProgram.steps[kStep];
    if constexpr (kOwn.operands[kPosition] != kImmediate) {
      return Value<kOwn.operands[kPosition]>(x, y);
    } else if constexpr (kOwn.attribute >= 0) {
      return static_cast<T>(attributes_[kOwn.attribute]);
    } else {
      return static_cast<T>(kOwn.constant);
    }
  }

  std::array<float, kMaxExpressionAttributes> attributes_;
};

// Whether the kernel can tell from the second input alone that integers give a
// result: nothing else is a divisor or an exponent.
constexpr bool IsSafeForIntegers(const ScalarProgram& program) {
  return std::ranges::all_of(program, [&](const ScalarStep& step) {
    return TakesAnyIntegers(step.op) ||
           (step.op >= ScalarOp::kDiv && program.num_inputs == 2 &&
            step.operands[1] == 1);
  });
}

// One template argument, because Highway's macros cannot take two.
template <auto kOwnFormula, bool kOwnBroadcasts>
struct LoopsKey {
  static constexpr auto kFormula = kOwnFormula;
  static constexpr bool kBroadcasts = kOwnBroadcasts;
};

template <auto kFormula, typename T, bool kBroadcasts>
ElementLoops LoopsOfType() {
  constexpr const ScalarProgram& kProgram = kProgramOf<kFormula>;
  static_assert(!std::is_integral_v<T> || IsSafeForIntegers(kProgram));
  if constexpr (std::is_same_v<T, float> &&
                !formula::Signature<decltype(kFormula)>::kGivesTruth &&
                IsVectorised(kProgram)) {
    using Key = LoopsKey<kFormula, kBroadcasts>;
    HWY_EXPORT_T(kTargets, FloatProgramLoops<Key>);
    return {HWY_DYNAMIC_DISPATCH_T(kTargets)(), 0.5 * WeightOf(kProgram)};
  } else {
    return PlainLoops<FormulaFunction<kFormula, Stored<T>>, Stored<T>,
                      kBroadcasts>(WeightOf(kProgram));
  }
}

template <auto kFormula, auto kTypes, OperandShapes kShapes>
ElementLoops LoopsOf(DType dtype) {
  constexpr bool kBroadcasts = kProgramOf<kFormula>.num_inputs == 2 &&
                               kShapes != OperandShapes::kEqual &&
                               kShapes != OperandShapes::kEqualSizes;
  return [&]<typename... Ts>(Types<Ts...> /*types*/) {
    ElementLoops (*loops)() = nullptr;
    ((loops = dtype == kDTypeOf<Ts> ? LoopsOfType<kFormula, Ts, kBroadcasts>
                                    : loops),
     ...);
    return loops != nullptr ? loops() : ElementLoops();
  }(kTypes);
}

// `kTypes` are the dtypes that the op takes. float16 and bfloat16 come with
// float.
template <auto kFormula, auto kTypes = kWideFloats,
          OperandShapes kShapes = OperandShapes::kBroadcast>
inline constexpr ScalarExpression kExpressionOf =
    ExpressionOf(kFormula, kShapes, LoopsOf<kFormula, kTypes, kShapes>);

template <const ScalarExpression& kExpression>
KernelOrError ExpressionKernel(const KernelSpec& spec) {
  return MakeExpressionKernel(kExpression, spec);
}

// Completes an op's entry. The entry needs only a name, but may have a
// signature, attributes, a shape function, a kernel and traits of its own.
template <auto kFormula, auto kTypes = kWideFloats,
          OperandShapes kShapes = OperandShapes::kBroadcast>
constexpr OpDefinition ExpressionOp(OpDefinition op) {
  constexpr const ScalarProgram& kProgram = kProgramOf<kFormula>;
  static_assert(kProgram.num_inputs <= 2);
  constexpr bool kIsUnary = kProgram.num_inputs == 1;
  if (op.signature.empty())
    op.signature = kIsUnary ? "(x: T) -> (y: T)" : "(x: T, y: T) -> (z: T)";
  if (op.attrs.empty() && op.signature.find(": T") != std::string_view::npos)
    op.attrs = "T: type";
  if (op.shape == nullptr)
    op.shape = kIsUnary || kShapes != OperandShapes::kBroadcast
                   ? SameShapeAsInput
                   : BroadcastShapeOfInputs;
  op.cost = FlopsPerOutput<kProgram.num_operations()>;
  if (op.cpu == nullptr)
    op.cpu = ExpressionKernel<kExpressionOf<kFormula, kTypes, kShapes>>;
  op.expression = &kExpressionOf<kFormula, kTypes, kShapes>;
  if (kShapes == OperandShapes::kBroadcast)
    op.traits = op.traits | op_traits::kElementwise;
  return op;
}

// An ExpressionOp that networks apply after a layer. It can also run as the
// epilogue of a convolution or a matmul.
template <auto kFormula, auto kTypes = kWideFloats>
constexpr OpDefinition ActivationOp(std::string_view name,
                                    std::string_view attrs = "T: type") {
  return ExpressionOp<kFormula, kTypes>(
      {.name = name,
       .signature = "(features: T) -> (activations: T)",
       .attrs = attrs,
       .traits = op_traits::kActivation});
}

// The gradient of a function whose slope follows from its output. The formula
// gets that output, and then the incoming gradient.
template <auto kFormula>
constexpr OpDefinition OutputGradientOp(std::string_view name) {
  return ExpressionOp<kFormula, kWideFields, OperandShapes::kEqualSizes>(
      {.name = name, .signature = "(y: T, dy: T) -> (z: T)"});
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_EXPRESSION_OP_H_
