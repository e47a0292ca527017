// Loads and stores that the tile loops share.
//
// Highway includes this once for each target, so the guard toggles.

#if defined(STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_VECTORS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_VECTORS_INL_H_
#undef STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_VECTORS_INL_H_
#else
#define STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_VECTORS_INL_H_
#endif

#include <array>
#include <utility>

#include "hwy/highway.h"
#include "runtime/kernels/tiled/tile_loops.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kTag;
using Vector = hn::Vec<hn::ScalableTag<float>>;
inline constexpr int64_t kLanes = hn::MaxLanes(kTag);

// A loop that is sure to be unrolled, so that arrays stay in registers.
#define STEPSCOPE_UNROLLED(i, count) \
  _Pragma("GCC unroll 8") for (int i = 0; i < (count); ++i)

// A vector's worth of channels, or the fewer that are left over.
struct Whole {
  HWY_INLINE static Vector Load(const float* from) {
    return hn::LoadU(kTag, from);
  }
  HWY_INLINE static void Store(Vector value, float* to) {
    hn::StoreU(value, kTag, to);
  }
};

struct Partial {
  int64_t count;

  HWY_INLINE Vector Load(const float* from) const {
    return hn::LoadN(kTag, from, count);
  }
  HWY_INLINE void Store(Vector value, float* to) const {
    hn::StoreN(value, kTag, to, count);
  }
};

// For the sums of several pixels in the same channels.
template <size_t kCount>
HWY_INLINE void ApplyStep(char step, Vector operand,
                          std::array<Vector, kCount>& sums) {
  if (step == '+') {
    STEPSCOPE_UNROLLED(i, kCount) sums[i] = hn::Add(sums[i], operand);
  } else if (step == '*') {
    STEPSCOPE_UNROLLED(i, kCount) sums[i] = hn::Mul(sums[i], operand);
  } else {
    STEPSCOPE_UNROLLED(i, kCount) sums[i] = hn::Div(sums[i], operand);
  }
}

template <size_t kCount, typename Lanes>
HWY_INLINE void ApplySteps(const TileEpilogue& epilogue, int64_t channel,
                           Lanes lanes, std::array<Vector, kCount>& sums) {
  for (const char step : epilogue.steps) {
    ApplyStep(step, lanes.Load(epilogue.operands + channel), sums);
    channel += epilogue.operand_stride;
  }
}

// The sum has been through the steps.
template <typename Lanes>
HWY_INLINE void StoreFinished(Vector sum, const TileEpilogue& epilogue,
                              float* output, int64_t element, Lanes lanes) {
  if (epilogue.addend != nullptr)
    sum = hn::Add(sum, lanes.Load(epilogue.addend + element));
  // On x86 both return their second operand if either is NaN.
  sum = hn::Min(hn::Set(kTag, epilogue.high),
                hn::Max(hn::Set(kTag, epilogue.low), sum));
  lanes.Store(sum, output + element);
}

}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
