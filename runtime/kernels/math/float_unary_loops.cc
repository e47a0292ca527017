#include <algorithm>
#include <cmath>

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/math/float_unary_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/math/float_functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats Neg(Floats x) { return hn::Neg(x); }
HWY_INLINE Floats Abs(Floats x) { return hn::Abs(x); }
HWY_INLINE Floats Square(Floats x) { return hn::Mul(x, x); }
HWY_INLINE Floats Sqrt(Floats x) { return hn::Sqrt(x); }
HWY_INLINE Floats Reciprocal(Floats x) { return hn::Div(Splat(1), x); }
HWY_INLINE Floats Rsqrt(Floats x) { return Reciprocal(hn::Sqrt(x)); }
HWY_INLINE Floats Floor(Floats x) { return hn::CopySign(hn::Floor(x), x); }
HWY_INLINE Floats Ceil(Floats x) { return hn::CopySign(hn::Ceil(x), x); }
HWY_INLINE Floats Round(Floats x) { return hn::CopySign(hn::Round(x), x); }
HWY_INLINE Floats Tanh(Floats x) { return hn::Tanh(kFloats, x); }

HWY_INLINE Floats Sign(Floats x) {
  const Floats unit =
      hn::IfThenZeroElse(hn::Eq(x, Splat(0)), hn::CopySign(Splat(1), x));
  return hn::IfThenElse(hn::IsNaN(x), x, unit);
}

// Whether Highway's argument reduction holds.
HWY_INLINE FloatMask IsModerateAngle(Floats x) {
  return hn::Lt(hn::Abs(x), Splat(39000));
}

// For an odd function, which keeps the sign of a zero.
HWY_INLINE Floats KeepZero(Floats x, Floats result) {
  return hn::IfThenElse(hn::Eq(x, Splat(0)), x, result);
}

HWY_INLINE Floats Sin(Floats x) {
  return OrElse(IsModerateAngle(x), KeepZero(x, hn::Sin(kFloats, x)), x, x,
                [](float a, float) { return std::sin(a); });
}

HWY_INLINE Floats Cos(Floats x) {
  return OrElse(IsModerateAngle(x), hn::Cos(kFloats, x), x, x,
                [](float a, float) { return std::cos(a); });
}

// In float32 the errors of the sine and the cosine would add up.
Doubles TanOfDoubles(Doubles x) {
  return hn::Div(hn::Sin(kDoubles, x), hn::Cos(kDoubles, x));
}

HWY_INLINE Floats Tan(Floats x) {
  const Floats result =
      FromDoubles(TanOfDoubles(LowerDoubles(x)), TanOfDoubles(UpperDoubles(x)));
  return OrElse(
      IsModerateAngle(x), KeepZero(x, result), x, x,
      [](double a, double) { return static_cast<float>(std::tan(a)); });
}

// The exponent is never positive, so nothing overflows and small results keep
// their precision.
HWY_INLINE Floats Sigmoid(Floats x) {
  const Floats decay = Exp(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, Splat(0)), decay, Splat(1)),
                 hn::Add(Splat(1), decay));
}

HWY_INLINE Floats Relu(Floats x) {
  return hn::IfThenZeroElse(hn::Lt(x, Splat(0)), x);
}

HWY_INLINE Floats Relu6(Floats x) {
  return hn::IfThenElse(hn::Gt(x, Splat(6)), Splat(6), Relu(x));
}

HWY_INLINE Floats Elu(Floats x) {
  return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Expm1(kFloats, x), x);
}

HWY_INLINE Floats Selu(Floats x) {
  const Floats scale = hn::IfThenElse(
      hn::Lt(x, Splat(0)), Splat(static_cast<float>(kSeluScale * kSeluAlpha)),
      Splat(static_cast<float>(kSeluScale)));
  return hn::Mul(scale, Elu(x));
}

HWY_INLINE Floats Softplus(Floats x) {
  return hn::Add(Relu(x),
                 hn::Log1p(kFloats, hn::Exp(kFloats, hn::Neg(hn::Abs(x)))));
}

HWY_INLINE Floats Softsign(Floats x) {
  return hn::Div(x, hn::Add(hn::Abs(x), Splat(1)));
}

template <Floats (*Function)(Floats)>
void Map(const void* input, void* output, int64_t count) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<float*>(output);
  int64_t i = 0;
  for (; i + NumLanes() <= count; i += NumLanes())
    hn::StoreU(Function(hn::LoadU(kFloats, x + i)), kFloats, y + i);
  if (const int64_t rest = count - i; rest > 0)
    hn::StoreN(Function(hn::LoadN(kFloats, x + i, rest)), kFloats, y + i, rest);
}

template <typename Half>
void Widen(const void* input, void* output, int64_t count) {
  const hn::Rebind<Half, hn::ScalableTag<float>> halves;
  const auto* x = static_cast<const Half*>(input);
  auto* y = static_cast<float*>(output);
  for (int64_t i = 0; i < count; i += NumLanes()) {
    hn::StoreN(hn::PromoteTo(kFloats, hn::LoadN(halves, x + i, count - i)),
               kFloats, y + i, count - i);
  }
}

template <typename Half>
void Narrow(const void* input, void* output, int64_t count) {
  const hn::Rebind<Half, hn::ScalableTag<float>> halves;
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<Half*>(output);
  for (int64_t i = 0; i < count; i += NumLanes()) {
    hn::StoreN(hn::DemoteTo(halves, hn::LoadN(kFloats, x + i, count - i)),
               halves, y + i, count - i);
  }
}

// Without instructions for float16, Highway reads its infinities and NaN as
// large numbers. The compiler's conversion keeps them.
void WidenFloat16(const void* input, void* output, int64_t count) {
#if HWY_TARGET == HWY_STATIC_TARGET
  std::copy_n(static_cast<const _Float16*>(input), count,
              static_cast<float*>(output));
#else
  Widen<hwy::float16_t>(input, output, count);
#endif
}

const FloatUnaryLoops* Loops() {
  static constexpr FloatUnaryLoops kLoops = {
      .neg = Map<Neg>,
      .abs = Map<Abs>,
      .sign = Map<Sign>,
      .square = Map<Square>,
      .sqrt = Map<Sqrt>,
      .rsqrt = Map<Rsqrt>,
      .reciprocal = Map<Reciprocal>,
      .floor = Map<Floor>,
      .ceil = Map<Ceil>,
      .round = Map<Round>,
      .exp = Map<Exp>,
      .expm1 = Map<Expm1>,
      .log = Map<Log>,
      .log1p = Map<Log1p>,
      .sin = Map<Sin>,
      .cos = Map<Cos>,
      .tan = Map<Tan>,
      .tanh = Map<Tanh>,
      .sigmoid = Map<Sigmoid>,
      .erf = Map<Erf>,
      .erfc = Map<Erfc>,
      .relu = Map<Relu>,
      .relu6 = Map<Relu6>,
      .elu = Map<Elu>,
      .selu = Map<Selu>,
      .softplus = Map<Softplus>,
      .softsign = Map<Softsign>,
      .from_float16 = WidenFloat16,
      .to_float16 = Narrow<hwy::float16_t>,
      .from_bfloat16 = Widen<hwy::bfloat16_t>,
      .to_bfloat16 = Narrow<hwy::bfloat16_t>,
  };
  return &kLoops;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(Loops);

const FloatUnaryLoops& BestFloatUnaryLoops() {
  return *HWY_DYNAMIC_DISPATCH(Loops)();
}

}  // namespace stepscope
#endif  // HWY_ONCE
