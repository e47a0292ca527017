#include <algorithm>
#include <cmath>

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/math/float_row_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/math/float_functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

// Each fold has an identity, joins two vectors, and joins the lanes of one.

struct Sum {
  static constexpr float kIdentity = 0;
  static HWY_INLINE Floats Join(Floats x, Floats y) { return Add(x, y); }
  static HWY_INLINE float JoinLanes(Floats x) {
    return hn::ReduceSum(kFloats, x);
  }
};

struct Prod {
  static constexpr float kIdentity = 1;
  static HWY_INLINE Floats Join(Floats x, Floats y) { return Mul(x, y); }
  static HWY_INLINE float JoinLanes(Floats x) {
    std::array<float, hn::MaxLanes(kFloats)> lanes;
    hn::StoreU(x, kFloats, lanes.data());
    float product = 1;
    for (int64_t i = 0; i < NumLanes(); ++i) product *= lanes[i];
    return product;
  }
};

struct Max {
  static constexpr float kIdentity = -kInfinity;
  static HWY_INLINE Floats Join(Floats x, Floats y) { return Maximum(x, y); }
  static HWY_INLINE float JoinLanes(Floats x) {
    return hn::AllFalse(kFloats, hn::IsNaN(x)) ? hn::ReduceMax(kFloats, x)
                                               : kNan;
  }
};

struct Min {
  static constexpr float kIdentity = kInfinity;
  static HWY_INLINE Floats Join(Floats x, Floats y) { return Minimum(x, y); }
  static HWY_INLINE float JoinLanes(Floats x) {
    return hn::AllFalse(kFloats, hn::IsNaN(x)) ? hn::ReduceMin(kFloats, x)
                                               : kNan;
  }
};

// Four independent results hide the latency of a join.
template <typename Fold>
HWY_INLINE void JoinFour(const float* x, Floats& a, Floats& b, Floats& c,
                         Floats& d) {
  a = Fold::Join(a, hn::LoadU(kFloats, x));
  b = Fold::Join(b, hn::LoadU(kFloats, x + NumLanes()));
  c = Fold::Join(c, hn::LoadU(kFloats, x + 2 * NumLanes()));
  d = Fold::Join(d, hn::LoadU(kFloats, x + 3 * NumLanes()));
}

template <typename Fold>
HWY_INLINE float FoldRow(const float* x, int64_t length) {
  const Floats identity = Splat(Fold::kIdentity);
  Floats a = identity;
  int64_t i = 0;
  if (length >= 4 * NumLanes()) {
    Floats b = identity;
    Floats c = identity;
    Floats d = identity;
    for (; i + 4 * NumLanes() <= length; i += 4 * NumLanes())
      JoinFour<Fold>(x + i, a, b, c, d);
    a = Fold::Join(Fold::Join(a, b), Fold::Join(c, d));
  }
  for (; i < length; i += NumLanes())
    a = Fold::Join(a, hn::LoadNOr(identity, kFloats, x + i, length - i));
  return Fold::JoinLanes(a);
}

template <typename Fold>
void FoldRows(const void* input, void* output, int64_t rows, int64_t length) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<float*>(output);
  for (int64_t row = 0; row < rows; ++row)
    y[row] = FoldRow<Fold>(x + row * length, length);
}

template <typename Fold>
void FoldColumns(const void* input, void* output, int64_t rows, int64_t width,
                 int64_t stride) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<float*>(output);
  const Floats identity = Splat(Fold::kIdentity);
  int64_t i = 0;
  for (; i + 4 * NumLanes() <= width; i += 4 * NumLanes()) {
    Floats a = identity;
    Floats b = identity;
    Floats c = identity;
    Floats d = identity;
    for (int64_t row = 0; row < rows; ++row)
      JoinFour<Fold>(x + row * stride + i, a, b, c, d);
    hn::StoreU(a, kFloats, y + i);
    hn::StoreU(b, kFloats, y + i + NumLanes());
    hn::StoreU(c, kFloats, y + i + 2 * NumLanes());
    hn::StoreU(d, kFloats, y + i + 3 * NumLanes());
  }
  for (; i < width; i += NumLanes()) {
    Floats a = identity;
    for (int64_t row = 0; row < rows; ++row)
      a = Fold::Join(a, hn::LoadN(kFloats, x + row * stride + i, width - i));
    hn::StoreN(a, kFloats, y + i, width - i);
  }
}

// The sum of exp(x - peak), whose terms also go to `terms` if kKeepTerms.
template <bool kKeepTerms>
HWY_INLINE double SumOfExponentials(const float* x, float peak, float* terms,
                                    int64_t length) {
  // Blocks are added in double, so the error does not grow with the length.
  const int64_t block = 32 * NumLanes();
  double total = 0;
  for (int64_t begin = 0; begin < length; begin += block) {
    const int64_t end = std::min(begin + block, length);
    Floats sum = Splat(0);
    for (int64_t i = begin; i < end; i += NumLanes()) {
      const Floats logits =
          hn::LoadNOr(Splat(-kInfinity), kFloats, x + i, end - i);
      const Floats term = Exp(hn::Sub(logits, Splat(peak)));
      if constexpr (kKeepTerms) hn::StoreN(term, kFloats, terms + i, end - i);
      sum = hn::Add(sum, term);
    }
    total += hn::ReduceSum(kFloats, sum);
  }
  return total;
}

void Softmax(const void* input, void* output, int64_t rows, int64_t length) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<float*>(output);
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    const double total =
        SumOfExponentials<true>(x, FoldRow<Max>(x, length), y, length);
    const Floats scale = Splat(static_cast<float>(1 / total));
    for (int64_t i = 0; i < length; i += NumLanes()) {
      hn::StoreN(hn::Mul(hn::LoadN(kFloats, y + i, length - i), scale), kFloats,
                 y + i, length - i);
    }
  }
}

void LogSoftmax(const void* input, void* output, int64_t rows, int64_t length) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<float*>(output);
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    const float peak = FoldRow<Max>(x, length);
    const double total = SumOfExponentials<false>(x, peak, nullptr, length);
    const Floats offset = Splat(static_cast<float>(std::log(total)));
    for (int64_t i = 0; i < length; i += NumLanes()) {
      const Floats shifted =
          hn::Sub(hn::LoadN(kFloats, x + i, length - i), Splat(peak));
      hn::StoreN(hn::Sub(shifted, offset), kFloats, y + i, length - i);
    }
  }
}

template <typename Fold>
constexpr ReduceLoops kFolds = {FoldRows<Fold>, FoldColumns<Fold>};

const FloatRowLoops* Loops() {
  static constexpr FloatRowLoops kLoops = {
      .sum = kFolds<Sum>,
      .prod = kFolds<Prod>,
      .max = kFolds<Max>,
      .min = kFolds<Min>,
      .softmax = Softmax,
      .log_softmax = LogSoftmax,
  };
  return &kLoops;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(Loops);

const FloatRowLoops& BestFloatRowLoops() {
  return *HWY_DYNAMIC_DISPATCH(Loops)();
}

}  // namespace stepscope
#endif  // HWY_ONCE
