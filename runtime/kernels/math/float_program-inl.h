// Compiles a formula into vectorised float32 loops. Its values stay in
// registers from the first primitive to the last.
//
// Highway includes this once for each target, so the guard toggles.

#if defined(STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_PROGRAM_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_PROGRAM_INL_H_
#undef STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_PROGRAM_INL_H_
#else
#define STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_PROGRAM_INL_H_
#endif

#include <array>

#include "hwy/highway.h"
#include "runtime/kernels/math/float_functions-inl.h"
#include "runtime/ops/formula.h"
#include "runtime/ops/scalar_expression.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {

// A comparison gives both forms, and the compiler drops the one that is unused.
struct FloatValue {
  Floats number;
  FloatMask truth;
};

HWY_INLINE FloatValue FromTruth(FloatMask truth) {
  return {hn::IfThenElseZero(truth, Splat(1)), truth};
}

// IsVectorised, in expression_op.h, names the primitives that are missing here.
template <ScalarOp kOp>
HWY_INLINE FloatValue ApplyPrimitive(const FloatValue& a, const FloatValue& b,
                                     const FloatValue& c) {
  using enum ScalarOp;
  const Floats x = a.number;
  const Floats y = b.number;
  if constexpr (kOp == kNeg) return {hn::Neg(x)};
  if constexpr (kOp == kAbs) return {hn::Abs(x)};
  if constexpr (kOp == kSign) return {Sign(x)};
  if constexpr (kOp == kFloor) return {hn::CopySign(hn::Floor(x), x)};
  if constexpr (kOp == kCeil) return {hn::CopySign(hn::Ceil(x), x)};
  if constexpr (kOp == kRound) return {hn::CopySign(hn::Round(x), x)};
  if constexpr (kOp == kTruncate) return {hn::Trunc(x)};
  if constexpr (kOp == kSqrt) return {hn::Sqrt(x)};
  if constexpr (kOp == kExp) return {Exp(x)};
  if constexpr (kOp == kExpm1) return {Expm1(x)};
  if constexpr (kOp == kLog) return {Log(x)};
  if constexpr (kOp == kLog1p) return {Log1p(x)};
  if constexpr (kOp == kSin) return {Sin(x)};
  if constexpr (kOp == kCos) return {Cos(x)};
  if constexpr (kOp == kTan) return {Tan(x)};
  if constexpr (kOp == kTanh) return {Tanh(x)};
  if constexpr (kOp == kSigmoid) return {Sigmoid(x)};
  if constexpr (kOp == kErf) return {Erf(x)};
  if constexpr (kOp == kErfc) return {Erfc(x)};
  if constexpr (kOp == kAtan2) return {Atan2(x, y)};
  if constexpr (kOp == kDiv) return {hn::Div(x, y)};
  if constexpr (kOp == kFloorDiv) return {hn::Floor(hn::Div(x, y))};
  if constexpr (kOp == kPow) return {Pow(x, y)};
  if constexpr (kOp == kAdd) return {hn::Add(x, y)};
  if constexpr (kOp == kSub) return {hn::Sub(x, y)};
  if constexpr (kOp == kMul) return {hn::Mul(x, y)};
  if constexpr (kOp == kMaximum) return {Maximum(x, y)};
  if constexpr (kOp == kMinimum) return {Minimum(x, y)};
  if constexpr (kOp == kAtLeast) return {hn::IfThenElse(hn::Lt(x, y), y, x)};
  if constexpr (kOp == kAtMost) return {hn::IfThenElse(hn::Gt(x, y), y, x)};
  if constexpr (kOp == kSelect) return {hn::IfThenElse(a.truth, y, c.number)};
  if constexpr (kOp == kNot) return FromTruth(hn::Not(a.truth));
  if constexpr (kOp == kLess) return FromTruth(hn::Lt(x, y));
  if constexpr (kOp == kLessEqual) return FromTruth(hn::Le(x, y));
  if constexpr (kOp == kEqual) return FromTruth(hn::Eq(x, y));
  if constexpr (kOp == kNotEqual) return FromTruth(hn::Not(hn::Eq(x, y)));
  if constexpr (kOp == kAnd) return FromTruth(hn::And(a.truth, b.truth));
  if constexpr (kOp == kOr) return FromTruth(hn::Or(a.truth, b.truth));
  // kIdentity and kConjugate.
  return a;
}

// Appends the results of the steps from kStep on to `values`, which starts with
// the inputs.
template <auto kFormula, int kStep = 0>
HWY_INLINE Floats RunSteps(FloatValue* values, const float* attributes) {
  constexpr const ScalarProgram& kProgram = kProgramOf<kFormula>;
  constexpr ScalarStep kOwn = kProgram.steps[kStep];
  const FloatValue constant = {Splat(kOwn.attribute >= 0
                                         ? attributes[kOwn.attribute]
                                         : static_cast<float>(kOwn.constant))};
  constexpr auto kOperands = kOwn.operands;
  FloatValue& result = values[kProgram.num_inputs + kStep];
  result = ApplyPrimitive<kOwn.op>(
      kOperands[0] == kImmediate ? constant : values[kOperands[0]],
      kOperands[1] == kImmediate ? constant : values[kOperands[1]],
      kOperands[2] == kImmediate ? constant : values[kOperands[2]]);
  if constexpr (kStep + 1 < kProgram.num_steps) {
    return RunSteps<kFormula, kStep + 1>(values, attributes);
  } else {
    return result.number;
  }
}

// The Function of MapFloats.
template <auto kFormula>
struct FloatProgram {
  HWY_INLINE Floats operator()(Floats x, Floats y) const {
    std::array<FloatValue, 2 + kProgramOf<kFormula>.num_steps> values;
    values[0] = {x};
    values[1] = {y};
    return RunSteps<kFormula>(values.data(), attributes.data());
  }

  // A copy, which the compiler knows that no store changes.
  std::array<float, kMaxExpressionAttributes> attributes;
};

template <auto kFormula, bool kScalarX, bool kScalarY>
void FloatProgramLoop(const void* x, const void* y, const float* attributes,
                      void* z, int64_t count) {
  constexpr const ScalarProgram& kProgram = kProgramOf<kFormula>;
  constexpr ScalarStep kFirst = kProgram.steps[0];
  if constexpr (kScalarY && kProgram.num_steps == 1 &&
                kFirst.op == ScalarOp::kPow && kFirst.operands[1] == 1) {
    RaiseToScalar(x, y, z, count);
  } else {
    FloatProgram<kFormula> program;
    std::copy_n(attributes, program.attributes.size(),
                program.attributes.begin());
    MapFloats<kScalarX, kScalarY>(program, x, y, z, count);
  }
}

template <typename Key>
std::array<ElementLoop, 3> FloatProgramLoops() {
  constexpr auto kFormula = Key::kFormula;
  if constexpr (!Key::kBroadcasts) {
    return {FloatProgramLoop<kFormula, false, false>};
  } else {
    return {FloatProgramLoop<kFormula, false, false>,
            FloatProgramLoop<kFormula, false, true>,
            FloatProgramLoop<kFormula, true, false>};
  }
}

}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_PROGRAM_INL_H_
