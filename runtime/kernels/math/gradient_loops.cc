#include "runtime/kernels/math/gradient_loops.h"

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/math/gradient_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/math/float_functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats Relu(Floats g, Floats x) {
  return Mul(g, hn::IfThenElseZero(hn::Gt(x, Splat(0)), Splat(1)));
}

HWY_INLINE Floats Relu6(Floats g, Floats x) {
  const FloatMask inside = hn::And(hn::Gt(x, Splat(0)), hn::Lt(x, Splat(6)));
  return Mul(g, hn::IfThenElseZero(inside, Splat(1)));
}

HWY_INLINE Floats LeakyRelu(Floats g, Floats x, Floats alpha) {
  return hn::IfThenElse(hn::Gt(x, Splat(0)), g, Mul(g, alpha));
}

HWY_INLINE Floats Elu(Floats g, Floats y) {
  return hn::IfThenElse(hn::Lt(y, Splat(0)), Mul(g, Add(y, Splat(1))), g);
}

HWY_INLINE Floats Selu(Floats g, Floats y) {
  const Floats floor = Splat(static_cast<float>(kSeluScale * kSeluAlpha));
  return Mul(g, hn::IfThenElse(hn::Lt(y, Splat(0)), Add(y, floor),
                               Splat(static_cast<float>(kSeluScale))));
}

HWY_INLINE Floats Softplus(Floats g, Floats x) {
  return hn::Div(g, Add(Exp(hn::Neg(x)), Splat(1)));
}

HWY_INLINE Floats Softsign(Floats g, Floats x) {
  const Floats root = Add(hn::Abs(x), Splat(1));
  return hn::Div(g, Mul(root, root));
}

HWY_INLINE Floats Tanh(Floats g, Floats y) {
  return Mul(g, hn::Sub(Splat(1), Mul(y, y)));
}

HWY_INLINE Floats Sigmoid(Floats g, Floats y) {
  return Mul(g, Mul(y, hn::Sub(Splat(1), y)));
}

HWY_INLINE Floats UnlessZero(Floats g, Floats result) {
  return hn::IfThenZeroElse(hn::Eq(g, Splat(0)), result);
}

HWY_INLINE Floats Sqrt(Floats g, Floats y) {
  return UnlessZero(g, hn::Div(Mul(Splat(0.5F), g), y));
}

HWY_INLINE Floats Rsqrt(Floats g, Floats y) {
  return UnlessZero(g, Mul(Mul(Splat(-0.5F), Mul(g, y)), Mul(y, y)));
}

HWY_INLINE Floats Reciprocal(Floats g, Floats y) {
  return UnlessZero(g, Mul(hn::Neg(Mul(y, y)), g));
}

template <Floats (*Function)(Floats, Floats, Floats)>
void MapWithAlpha(const void* gradients, const void* values, float alpha,
                  void* output, int64_t count) {
  const auto* g = static_cast<const float*>(gradients);
  const auto* x = static_cast<const float*>(values);
  auto* z = static_cast<float*>(output);
  int64_t i = 0;
  for (; i + NumLanes() <= count; i += NumLanes()) {
    hn::StoreU(Function(hn::LoadU(kFloats, g + i), hn::LoadU(kFloats, x + i),
                        Splat(alpha)),
               kFloats, z + i);
  }
  if (const int64_t rest = count - i; rest > 0) {
    hn::StoreN(Function(hn::LoadN(kFloats, g + i, rest),
                        hn::LoadN(kFloats, x + i, rest), Splat(alpha)),
               kFloats, z + i, rest);
  }
}

template <Floats (*Function)(Floats, Floats)>
HWY_INLINE Floats WithoutAlpha(Floats g, Floats x, Floats /*alpha*/) {
  return Function(g, x);
}

template <Floats (*Function)(Floats, Floats)>
constexpr GradientLoop kMap = MapWithAlpha<WithoutAlpha<Function>>;

const FloatGradientLoops* Loops() {
  static constexpr FloatGradientLoops kLoops = {
      .relu = kMap<Relu>,
      .relu6 = kMap<Relu6>,
      .leaky_relu = MapWithAlpha<LeakyRelu>,
      .elu = kMap<Elu>,
      .selu = kMap<Selu>,
      .softplus = kMap<Softplus>,
      .softsign = kMap<Softsign>,
      .tanh = kMap<Tanh>,
      .sigmoid = kMap<Sigmoid>,
      .sqrt = kMap<Sqrt>,
      .rsqrt = kMap<Rsqrt>,
      .reciprocal = kMap<Reciprocal>,
  };
  return &kLoops;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(Loops);

const FloatGradientLoops& BestFloatGradientLoops() {
  return *HWY_DYNAMIC_DISPATCH(Loops)();
}

}  // namespace stepscope
#endif  // HWY_ONCE
