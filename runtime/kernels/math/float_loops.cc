#include "runtime/kernels/math/float_loops.h"

#include <algorithm>

#include "runtime/kernels/math/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/math/float_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/math/float_functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

template <Floats (*kFunction)(Floats)>
HWY_INLINE Floats OfFirst(Floats x, Floats /*y*/) {
  return kFunction(x);
}

template <Floats (*kFunction)(Floats)>
void Map(const void* x, void* y, int64_t count) {
  MapFunction<OfFirst<kFunction>, false, false>(x, x, y, count);
}

template <Floats (*kFunction)(Floats, Floats)>
constexpr BinaryLoops kMaps = {MapFunction<kFunction, false, false>,
                               MapFunction<kFunction, false, true>};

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

const FloatUnaryLoops* UnaryTable() {
  static constexpr FloatUnaryLoops kLoops = {
      .exp = Map<Exp>,
      .tanh = Map<Tanh>,
      .sigmoid = Map<Sigmoid>,
      .from_float16 = WidenFloat16,
      .to_float16 = Narrow<hwy::float16_t>,
      .from_bfloat16 = Widen<hwy::bfloat16_t>,
      .to_bfloat16 = Narrow<hwy::bfloat16_t>,
  };
  return &kLoops;
}

const FloatBinaryLoops* BinaryTable() {
  static constexpr FloatBinaryLoops kLoops = {
      .add = kMaps<Add>,
      .mul = kMaps<Mul>,
      .pow = {MapFunction<Pow, false, false>, RaiseToScalar},
  };
  return &kLoops;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(UnaryTable);
HWY_EXPORT(BinaryTable);

const FloatUnaryLoops& BestFloatUnaryLoops() {
  return *HWY_DYNAMIC_DISPATCH(UnaryTable)();
}

const FloatBinaryLoops& BestFloatBinaryLoops() {
  return *HWY_DYNAMIC_DISPATCH(BinaryTable)();
}

}  // namespace stepscope
#endif  // HWY_ONCE
