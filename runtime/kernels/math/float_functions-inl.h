// Functions of float32 vectors that hold for every argument. Highway's own are
// valid only on a range, and leave NaN and infinities unspecified. These are
// within 5 ULP over the whole range of float32, and treat NaN, infinities and
// denormals as libm does.
//
// Highway includes this once for each target, so the guard toggles.

#if defined(STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_FUNCTIONS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_FUNCTIONS_INL_H_
#undef STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_FUNCTIONS_INL_H_
#else
#define STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_FUNCTIONS_INL_H_
#endif

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<double> kDoubles;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Doubles = hn::Vec<hn::ScalableTag<double>>;
using FloatMask = hn::Mask<hn::ScalableTag<float>>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Beyond the logarithm of the largest float, and within Highway's range.
inline constexpr float kExpOverflow = 89;

HWY_INLINE int64_t NumLanes() {
  return static_cast<int64_t>(hn::Lanes(kFloats));
}
HWY_INLINE Floats Splat(float x) { return hn::Set(kFloats, x); }

HWY_INLINE Doubles LowerDoubles(Floats x) {
  return hn::PromoteLowerTo(kDoubles, x);
}
HWY_INLINE Doubles UpperDoubles(Floats x) {
  return hn::PromoteUpperTo(kDoubles, x);
}
HWY_INLINE Floats FromDoubles(Doubles lower, Doubles upper) {
  const hn::Rebind<float, hn::ScalableTag<double>> half;
  return hn::Combine(kFloats, hn::DemoteTo(half, upper),
                     hn::DemoteTo(half, lower));
}

// `result` where it is `valid`, and `exact(x, y)` in the other lanes: the slow
// path for rare arguments.
template <typename Exact>
HWY_INLINE Floats OrElse(FloatMask valid, Floats result, Floats x, Floats y,
                         Exact exact) {
  if (HWY_LIKELY(hn::AllTrue(kFloats, valid))) return result;
  std::array<float, hn::MaxLanes(kFloats)> xs;
  std::array<float, hn::MaxLanes(kFloats)> ys;
  hn::StoreU(x, kFloats, xs.data());
  hn::StoreU(y, kFloats, ys.data());
  for (int64_t i = 0; i < NumLanes(); ++i) xs[i] = exact(xs[i], ys[i]);
  return hn::IfThenElse(valid, result, hn::LoadU(kFloats, xs.data()));
}

HWY_INLINE Floats Add(Floats x, Floats y) { return hn::Add(x, y); }
HWY_INLINE Floats Mul(Floats x, Floats y) { return hn::Mul(x, y); }

// NaN if either is. On x86, Max and Min give their second operand for a NaN or
// a tie. Unlike a comparison and a blend, they flush a denormal, as
// TensorFlow's kernels do.
HWY_INLINE Floats Maximum(Floats x, Floats y) {
  return hn::IfThenElse(hn::IsNaN(y), y, hn::Max(y, x));
}
HWY_INLINE Floats Minimum(Floats x, Floats y) {
  return hn::IfThenElse(hn::IsNaN(y), y, hn::Min(y, x));
}

// In both, the product is infinity for a large x and NaN for NaN.
HWY_INLINE Floats Exp(Floats x) {
  return hn::IfThenElse(hn::Lt(x, Splat(kExpOverflow)), hn::Exp(kFloats, x),
                        hn::Mul(x, Splat(kInfinity)));
}
HWY_INLINE Floats Expm1(Floats x) {
  return hn::IfThenElse(hn::Lt(x, Splat(kExpOverflow)),
                        hn::CopySign(hn::Expm1(kFloats, x), x),
                        hn::Mul(x, Splat(kInfinity)));
}

// Completes a logarithm that is `result` for finite arguments above `pole`.
HWY_INLINE Floats CompleteLog(Floats x, float pole, Floats result) {
  result = hn::IfThenElse(hn::Lt(x, Splat(kInfinity)), result, x);
  result = hn::IfThenElse(hn::Eq(x, Splat(pole)), Splat(-kInfinity), result);
  return hn::IfThenElse(hn::Lt(x, Splat(pole)), Splat(kNan), result);
}
HWY_INLINE Floats Log(Floats x) {
  return CompleteLog(x, 0, hn::Log(kFloats, x));
}
HWY_INLINE Floats Log1p(Floats x) {
  return CompleteLog(x, -1, hn::Log1p(kFloats, x));
}

// The coefficients start with the constant term.
template <typename... Higher>
HWY_INLINE Floats Polynomial(Floats x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// erfc(|x|). The polynomial is a least-squares fit, in relative error at
// Chebyshev nodes, of (a + 2) exp(a^2) erfc(a) in (a - 2) / (a + 2).
HWY_INLINE Floats ErfcOfAbs(Floats x) {
  // Where the fit ends; erfc has underflowed to zero by then.
  const Floats a = Minimum(Splat(10.2F), hn::Abs(x));
  const Floats shifted = hn::Add(a, Splat(2));
  const Floats fit = Polynomial(
      hn::Div(hn::Sub(a, Splat(2)), shifted), 1.02158272F, -0.687160969F,
      0.279471666F, -0.0364355408F, -0.0215042103F, 0.00643326575F,
      0.00304700201F, -0.000721898454F, -0.000532836013F, -5.05138596e-05F);

  // exp() would magnify the rounding error of the square up to a hundredfold.
  // The leading 12 bits of `a` square exactly, which recovers that error.
  const Floats square = hn::Mul(a, a);
  const hn::ScalableTag<uint32_t> bits;
  const Floats head =
      hn::And(a, hn::BitCast(kFloats, hn::Set(bits, 0xFFFFF000)));
  const Floats error = hn::MulAdd(hn::Sub(a, head), hn::Add(a, head),
                                  hn::MulSub(head, head, square));
  const Floats scaled = hn::Div(hn::NegMulAdd(fit, error, fit), shifted);
  return hn::Mul(scaled, hn::Exp(kFloats, hn::Neg(square)));
}

HWY_INLINE Floats Erfc(Floats x) {
  const Floats tail = ErfcOfAbs(x);
  return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Sub(Splat(2), tail), tail);
}

// Below 1, where 1 - erfc cancels, it is a fit of erf(x) / x in x^2.
HWY_INLINE Floats Erf(Floats x) {
  const Floats fit = Polynomial(hn::Mul(x, x), 1.12837911F, -0.37612626F,
                                0.112835824F, -0.0268536918F, 0.00518809911F,
                                -0.000800818903F, 7.84725926e-05F);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), Splat(1)), hn::Mul(x, fit),
                        hn::CopySign(hn::Sub(Splat(1), ErfcOfAbs(x)), x));
}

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
inline Doubles TanOfDoubles(Doubles x) {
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

HWY_INLINE Floats Tanh(Floats x) { return hn::Tanh(kFloats, x); }

// For a finite x above zero and a finite y. In float32, exp() would magnify the
// rounding error of its argument.
HWY_NOINLINE inline Doubles PowOfDoubles(Doubles x, Doubles y) {
  const Doubles exponent = hn::Mul(y, hn::Log(kDoubles, x));
  return hn::Exp(kDoubles, hn::Min(exponent, hn::Set(kDoubles, kExpOverflow)));
}

HWY_INLINE FloatMask IsInteger(Floats x) { return hn::Eq(hn::Trunc(x), x); }

// In a step a denormal equals zero, but libm looks at its bits.
HWY_INLINE Floats Flushed(Floats x) {
  return hn::IfThenElse(hn::Eq(x, Splat(0)), hn::And(x, hn::SignBit(kFloats)),
                        x);
}

inline Floats Pow(Floats x, Floats y) {
  const Floats zero = Splat(0);
  const Floats base = hn::Abs(x);
  Floats result =
      FromDoubles(PowOfDoubles(LowerDoubles(base), LowerDoubles(y)),
                  PowOfDoubles(UpperDoubles(base), UpperDoubles(y)));
  result = hn::IfThenElse(hn::Eq(x, zero),
                          hn::IfThenElseZero(hn::Lt(y, zero), Splat(kInfinity)),
                          result);
  result = hn::IfThenElse(hn::Eq(y, zero), Splat(1), result);
  const FloatMask whole = IsInteger(y);
  const FloatMask odd = hn::AndNot(IsInteger(hn::Mul(y, Splat(0.5F))), whole);
  result = hn::IfThenElse(odd, hn::CopySign(result, x), result);
  result =
      hn::IfThenElse(hn::AndNot(whole, hn::Lt(x, zero)), Splat(kNan), result);
  return OrElse(hn::And(hn::IsFinite(x), hn::IsFinite(y)), result, Flushed(x),
                Flushed(y), [](float a, float b) { return std::pow(a, b); });
}

// Zeros, infinities and NaN, and their signs, are left to libm.
inline Floats Atan2(Floats y, Floats x) {
  y = Flushed(y);
  x = Flushed(x);
  const Floats slope = hn::Div(y, x);
  const Floats turn = hn::IfThenElseZero(
      hn::Lt(x, Splat(0)), hn::CopySign(Splat(std::numbers::pi_v<float>), y));
  return OrElse(hn::AndNot(hn::Eq(slope, Splat(0)), hn::IsFinite(slope)),
                hn::Add(hn::Atan(kFloats, slope), turn), y, x,
                [](float a, float b) { return std::atan2(a, b); });
}

// z = function(x, y). A scalar operand is one element that stands for `count`.
template <bool kScalarX, bool kScalarY, typename Function>
HWY_INLINE void MapFloats(const Function& function, const void* first,
                          const void* second, void* output, int64_t count) {
  const auto* x = static_cast<const float*>(first);
  const auto* y = static_cast<const float*>(second);
  auto* z = static_cast<float*>(output);
  const Floats scalar = Splat(kScalarX ? *x : kScalarY ? *y : 0);
  int64_t i = 0;
  for (; i + NumLanes() <= count; i += NumLanes()) {
    hn::StoreU(function(kScalarX ? scalar : hn::LoadU(kFloats, x + i),
                        kScalarY ? scalar : hn::LoadU(kFloats, y + i)),
               kFloats, z + i);
  }
  if (const int64_t rest = count - i; rest > 0) {
    // Ones keep the spare lanes off every slow path.
    hn::StoreN(
        function(
            kScalarX ? scalar : hn::LoadNOr(Splat(1), kFloats, x + i, rest),
            kScalarY ? scalar : hn::LoadNOr(Splat(1), kFloats, y + i, rest)),
        kFloats, z + i, rest);
  }
}

template <Floats (*kFunction)(Floats, Floats)>
struct FloatFunction {
  HWY_INLINE Floats operator()(Floats x, Floats y) const {
    return kFunction(x, y);
  }
};

template <Floats (*kFunction)(Floats, Floats), bool kScalarX, bool kScalarY>
void MapFunction(const void* x, const void* y, void* z, int64_t count) {
  MapFloats<kScalarX, kScalarY>(FloatFunction<kFunction>(), x, y, z, count);
}

HWY_INLINE Floats Square(Floats x, Floats /*y*/) { return hn::Mul(x, x); }
HWY_INLINE Floats Cube(Floats x, Floats y) { return hn::Mul(Square(x, y), x); }

// Variances and GELU raise to these powers, and need no logarithm.
inline void RaiseToScalar(const void* x, const void* y, void* z,
                          int64_t count) {
  const float exponent = *static_cast<const float*>(y);
  if (exponent == 2) {
    MapFunction<Square, false, true>(x, y, z, count);
  } else if (exponent == 3) {
    MapFunction<Cube, false, true>(x, y, z, count);
  } else {
    MapFunction<Pow, false, true>(x, y, z, count);
  }
}

}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_FUNCTIONS_INL_H_
