#include <array>
#include <utility>

#include "runtime/kernels/math/simd_targets.h"
#include "runtime/kernels/tiled/tile_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/tiled/window_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/tiled/tile_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

constexpr int kMaxPixels = 6;

template <bool kMaximum, int kPixels, typename Lanes>
HWY_INLINE void FoldChannels(const WindowRun& run, int64_t first,
                             int64_t channel, Lanes lanes) {
  std::array<Vector, kPixels> results;
  const Vector start = kMaximum
                           ? hn::Set(kTag, std::numeric_limits<float>::lowest())
                           : hn::Zero(kTag);
  STEPSCOPE_UNROLLED(p, kPixels) results[p] = start;
  for (int64_t y = 0; y < run.tap_rows; ++y) {
    const float* input =
        run.input + first * run.pixel_step + y * run.tap_row_step + channel;
    const float* weights =
        kMaximum ? input : run.weights + y * run.weight_row_step + channel;
    for (int64_t x = 0; x < run.tap_columns; ++x) {
      const Vector weight =
          kMaximum ? start : lanes.Load(weights + x * run.channels);
      STEPSCOPE_UNROLLED(p, kPixels) {
        const Vector value =
            lanes.Load(input + x * run.tap_column_step + p * run.pixel_step);
        results[p] = kMaximum ? hn::Max(value, results[p])
                              : hn::MulAdd(value, weight, results[p]);
      }
    }
  }
  ApplySteps(run.epilogue, channel, lanes, results);
  STEPSCOPE_UNROLLED(p, kPixels)
  StoreFinished(results[p], run.epilogue, run.output,
                (first + p) * run.channels + channel, lanes);
}

template <bool kMaximum, int kPixels>
HWY_NOINLINE void FoldPixels(const WindowRun& given, int64_t first,
                             int64_t end) {
  // A copy, which the stores cannot change.
  const WindowRun run = given;
  for (; first < end; first += kPixels) {
    int64_t channel = 0;
    for (; channel + kLanes <= run.channels; channel += kLanes)
      FoldChannels<kMaximum, kPixels>(run, first, channel, Whole());
    if (channel < run.channels)
      FoldChannels<kMaximum, kPixels>(run, first, channel,
                                      Partial{run.channels - channel});
  }
}

template <bool kMaximum>
void Fold(const WindowRun& run) {
  static constexpr std::array kRests = {
      FoldPixels<kMaximum, 1>, FoldPixels<kMaximum, 2>, FoldPixels<kMaximum, 3>,
      FoldPixels<kMaximum, 4>, FoldPixels<kMaximum, 5>};
  const int64_t rest = run.pixels % kMaxPixels;
  if (run.pixels > rest)
    FoldPixels<kMaximum, kMaxPixels>(run, 0, run.pixels - rest);
  if (rest > 0) kRests[rest - 1](run, run.pixels - rest, run.pixels);
}

// The operands of the steps that FitsThrees accepts. Each may be null.
struct StepOperands {
  explicit StepOperands(const TileEpilogue& epilogue) {
    std::string_view steps = epilogue.steps;
    const float* next = epilogue.operands;
    const auto take = [&](char step) -> const float* {
      if (!steps.starts_with(step)) return nullptr;
      steps.remove_prefix(1);
      return std::exchange(next, next + epilogue.operand_stride);
    };
    bias = take('+');
    scale = take('*');
    shift = take('+');
    // A lone sum can go last, which saves the step before the product.
    if (scale == nullptr && shift == nullptr) std::swap(bias, shift);
  }

  const float* bias;
  const float* scale;
  const float* shift;
};

// Each column of the image ends one window, continues one and begins one.
template <int kRows, int kStride, bool kHasBias, typename Lanes>
HWY_INLINE void SlideChannels(const WindowRun& run, Border border,
                              const StepOperands& operands, int64_t channel,
                              Lanes lanes) {
  using Column = std::array<Vector, kRows>;
  std::array<Column, 3> weights;
  STEPSCOPE_UNROLLED(x, 3) {
    STEPSCOPE_UNROLLED(y, kRows)
    weights[x][y] =
        lanes.Load(run.weights + (y * 3 + x) * run.channels + channel);
  }
  // A step that is missing gets an operand that changes nothing.
  const auto load = [&](const float* operand, float neutral) HWY_ATTR {
    return operand != nullptr ? lanes.Load(operand + channel)
                              : hn::Set(kTag, neutral);
  };
  const Vector bias = load(operands.bias, -0.F);
  const Vector scale = load(operands.scale, 1);
  const Vector shift = load(operands.shift, -0.F);
  const Vector zero = hn::Zero(kTag);
  Column column;
  int64_t x = -border.pad_before;
  // A call would keep the run in memory.
  const auto advance = [&]() HWY_ATTR __attribute__((always_inline)) {
    if (HWY_LIKELY(static_cast<uint64_t>(x) < border.image_width)) {
      STEPSCOPE_UNROLLED(y, kRows)
      column[y] = lanes.Load(run.input + y * run.tap_row_step +
                             x * run.channels + channel);
    } else {
      STEPSCOPE_UNROLLED(y, kRows) column[y] = hn::Zero(kTag);
    }
    ++x;
  };
  const auto plus = [&](Vector sum, int tap) HWY_ATTR {
    STEPSCOPE_UNROLLED(y, kRows)
    sum = hn::MulAdd(column[y], weights[tap][y], sum);
    return sum;
  };
  advance();
  Vector begun = plus(zero, 0);
  Vector continued = zero;
  if (kStride == 1) {
    advance();
    continued = plus(begun, 1);
    begun = plus(zero, 0);
  }
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    if (kStride == 2) {
      advance();
      continued = plus(begun, 1);
    }
    advance();
    Vector sum = plus(continued, 2);
    if (kHasBias) sum = hn::Add(sum, bias);
    StoreFinished(hn::Add(hn::Mul(sum, scale), shift), run.epilogue, run.output,
                  pixel * run.channels + channel, lanes);
    if (kStride == 1) continued = plus(begun, 1);
    begun = plus(zero, 0);
  }
}

template <int kRows, int kStride, bool kHasBias>
void Slide(const WindowRun& given, Border border, StepOperands operands) {
  const WindowRun run = given;
  int64_t channel = 0;
  for (; channel + kLanes <= run.channels; channel += kLanes)
    SlideChannels<kRows, kStride, kHasBias>(run, border, operands, channel,
                                            Whole());
  if (channel < run.channels)
    SlideChannels<kRows, kStride, kHasBias>(run, border, operands, channel,
                                            Partial{run.channels - channel});
}

template <bool kHasBias>
constexpr std::array kSlides = {Slide<1, 1, kHasBias>, Slide<2, 1, kHasBias>,
                                Slide<3, 1, kHasBias>, Slide<1, 2, kHasBias>,
                                Slide<2, 2, kHasBias>, Slide<3, 2, kHasBias>};

void SumThrees(const WindowRun& run, Border border) {
  const StepOperands operands(run.epilogue);
  const auto& slides =
      operands.bias != nullptr ? kSlides<true> : kSlides<false>;
  slides[(run.pixel_step == run.channels ? 0 : 3) + run.tap_rows - 1](
      run, border, operands);
}

void AddProducts(const float* x, int64_t x_step, const float* y, int64_t pixels,
                 int64_t channels, float* sums) {
  const auto add_at = [&]<int kVectors>(int64_t channel, auto lanes) HWY_ATTR {
    std::array<Vector, kVectors> totals;
    STEPSCOPE_UNROLLED(v, kVectors) totals[v] = hn::Zero(kTag);
    for (int64_t p = 0; p < pixels; ++p) {
      STEPSCOPE_UNROLLED(v, kVectors) {
        const int64_t at = channel + v * kLanes;
        totals[v] = hn::MulAdd(lanes.Load(x + p * x_step + at),
                               lanes.Load(y + p * channels + at), totals[v]);
      }
    }
    STEPSCOPE_UNROLLED(v, kVectors) {
      float* sum = sums + channel + v * kLanes;
      lanes.Store(hn::Add(lanes.Load(sum), totals[v]), sum);
    }
  };
  int64_t channel = 0;
  for (; channel + 4 * kLanes <= channels; channel += 4 * kLanes)
    add_at.operator()<4>(channel, Whole());
  for (; channel < channels; channel += kLanes)
    add_at.operator()<1>(channel,
                         Partial{std::min(kLanes, channels - channel)});
}

const WindowLoops* Loops() {
  static constexpr WindowLoops kLoops = {Fold<false>, SumThrees, Fold<true>,
                                         AddProducts};
  return &kLoops;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(Loops);

const WindowLoops& BestWindowLoops() { return *HWY_DYNAMIC_DISPATCH(Loops)(); }

}  // namespace stepscope
#endif  // HWY_ONCE
