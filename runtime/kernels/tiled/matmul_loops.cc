#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/kernels/math/simd_targets.h"
#include "runtime/kernels/tiled/tile_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/tiled/matmul_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/tiled/tile_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

// A tile's sums, a row of the panel and a factor fill the 32 or 16 registers.
constexpr int kMaxRows = 6;
constexpr int kMaxVectors = kLanes == 16 ? 4 : 2;

constexpr int64_t kCacheLine = 64;
constexpr int64_t kLineFloats = kCacheLine / sizeof(float);

// Returns where the prefetching got to.
template <int kRows, int kVectors>
HWY_NOINLINE const char* Tile(const PanelMatMul& product, int64_t first_row,
                              const char* ahead, int64_t ahead_step) {
  std::array<std::array<Vector, kRows>, kVectors> sums;
  STEPSCOPE_UNROLLED(v, kVectors) sums[v].fill(hn::Zero(kTag));
  // The addend was written layers ago, and has left the nearer caches.
  if (const float* addend = product.epilogue.addend) {
    STEPSCOPE_UNROLLED(r, kRows) {
      for (int64_t column = 0; column < kVectors * kLanes;
           column += kLineFloats)
        __builtin_prefetch(addend + (first_row + r) * product.output_stride +
                           column);
    }
  }
  const float* panel = product.panel;
  const int64_t run_step = product.run_step;
  const int64_t run = product.run * run_step;
  const int64_t panel_step =
      product.panel_step != 0 ? product.panel_step : kVectors * kLanes;
  for (const int64_t tap : product.taps) {
    std::array<const float*, kRows> rows;
    STEPSCOPE_UNROLLED(r, kRows) rows[r] = product.rows[first_row + r] + tap;
    for (int64_t k = 0; k < run; k += run_step, panel += panel_step) {
      __builtin_prefetch(ahead, /*rw=*/0, /*locality=*/2);
      ahead += ahead_step;
      std::array<Vector, kVectors> weights;
      STEPSCOPE_UNROLLED(v, kVectors)
      weights[v] = Whole::Load(panel + v * kLanes);
      STEPSCOPE_UNROLLED(r, kRows) {
        const Vector factor = hn::Set(kTag, rows[r][k]);
        STEPSCOPE_UNROLLED(v, kVectors)
        sums[v][r] = hn::MulAdd(factor, weights[v], sums[v][r]);
      }
    }
  }
  // Read only now. A compiler may keep them in vector registers, and spill the
  // panel.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const TileEpilogue epilogue = product.epilogue;
  const Partial last = {product.columns - (kVectors - 1) * kLanes};
  STEPSCOPE_UNROLLED(v, kVectors) {
    if (v + 1 < kVectors || last.count == kLanes) {
      ApplySteps(epilogue, v * kLanes, Whole(), sums[v]);
    } else {
      ApplySteps(epilogue, v * kLanes, last, sums[v]);
    }
  }
  float* output = product.output;
  const int64_t stride = product.output_stride;
  STEPSCOPE_UNROLLED(r, kRows) {
    const int64_t start = (first_row + r) * stride;
    STEPSCOPE_UNROLLED(v, kVectors) {
      if (v + 1 < kVectors || last.count == kLanes) {
        StoreFinished(sums[v][r], epilogue, output, start + v * kLanes,
                      Whole());
      } else {
        StoreFinished(sums[v][r], epilogue, output, start + v * kLanes, last);
      }
    }
  }
  return ahead;
}

template <int kVectors>
void MultiplyPanel(const PanelMatMul& product) {
  static constexpr std::array kTiles = {
      Tile<1, kVectors>, Tile<2, kVectors>, Tile<3, kVectors>,
      Tile<4, kVectors>, Tile<5, kVectors>, Tile<kMaxRows, kVectors>};
  const int64_t rows = std::ssize(product.rows);
  const int64_t tiles = (rows + kMaxRows - 1) / kMaxRows;
  const int64_t depth = std::ssize(product.taps) * product.run;
  // Spread evenly over the work, so that memory and arithmetic overlap.
  const int64_t step = std::min(
      kCacheLine, (4 * product.prefetch + tiles * depth - 1) / (tiles * depth));
  const auto* ahead = reinterpret_cast<const char*>(
      product.panel + (step > 0 ? depth * kVectors * kLanes : 0));
  // Of nearly equal heights, since a low tile waits for its loads.
  const int64_t height = rows / tiles;
  const int64_t taller = rows % tiles;
  for (int64_t tile = 0, row = 0; tile < tiles; ++tile) {
    const int64_t count = height + (tile < taller ? 1 : 0);
    ahead = kTiles[count - 1](product, row, ahead, step);
    row += count;
  }
}

void Multiply(const PanelMatMul& product) {
  static constexpr std::array kPanels = {
      MultiplyPanel<1>, MultiplyPanel<2>,
      MultiplyPanel<std::min(3, kMaxVectors)>, MultiplyPanel<kMaxVectors>};
  kPanels[(product.columns - 1) / kLanes](product);
}

void FinishRows(const float* sums, int64_t rows, int64_t channels,
                float* output, const TileEpilogue& given) {
  // A copy, which the stores cannot change.
  const TileEpilogue epilogue = given;
  for (int64_t start = 0; start < rows * channels; start += channels) {
    const auto finish_at = [&](int64_t channel, auto lanes) HWY_ATTR {
      std::array<Vector, 1> sum = {lanes.Load(sums + start + channel)};
      ApplySteps(epilogue, channel, lanes, sum);
      StoreFinished(sum[0], epilogue, output, start + channel, lanes);
    };
    int64_t channel = 0;
    for (; channel + kLanes <= channels; channel += kLanes)
      finish_at(channel, Whole());
    if (channel < channels) finish_at(channel, Partial{channels - channel});
  }
}

const MatMulLoops* Loops() {
  static constexpr MatMulLoops kLoops = {kLanes, kMaxVectors * kLanes, Multiply,
                                         FinishRows};
  return &kLoops;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(Loops);

const MatMulLoops& BestMatMulLoops() { return *HWY_DYNAMIC_DISPATCH(Loops)(); }

}  // namespace stepscope
#endif  // HWY_ONCE
