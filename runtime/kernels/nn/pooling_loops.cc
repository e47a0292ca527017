#include "runtime/kernels/nn/pooling_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/kernels/nn/tap_runs.h"

namespace stepscope {
namespace {

constexpr auto kLoopTypes = Types<float, double>() + kIntegerTypes;

template <typename Visit>
void ForEachElement(const Geometry& geometry, Writes writes, IntraOpPool& pool,
                    const Visit& visit) {
  const int64_t channels = geometry.input.channels;
  ForEachRun(geometry, writes, pool, channels, [&](const TapRun& run) {
    run.ForEachElement(channels, [&](int64_t in, int64_t out, int64_t /*c*/) {
      visit(in, out);
    });
  });
}

}  // namespace

PoolingLoops::PoolingLoops(const Window& window, const Geometry& geometry,
                           IntraOpPool& pool)
    : geometry_(geometry), pool_(pool) {
  const int64_t across = geometry.input.channels / geometry.output.channels;
  for (ImageDims* dims : {&geometry_.input, &geometry_.output}) {
    if (across > 1) {
      // Each pixel is an image of one row.
      *dims = {dims->batch * dims->pixels(), 1, {1, 1, dims->channels}};
    } else if (window.channels_first()) {
      // Each plane is an image.
      *dims = {dims->batch * dims->channels, 1, dims->size};
    }
  }
  if (across > 1) geometry_.sweep = {{1, 1, across}, {1, 1, across}};
}

absl::Status PoolingLoops::Max(const Tensor& input, Tensor& output) const {
  return VisitDType(kLoopTypes, input.dtype(), [&]<typename T>() {
    std::ranges::fill(output.mutable_values<T>(),
                      std::numeric_limits<T>::lowest());
    ForEachElement(
        geometry_, Writes::kOutput, pool_,
        [x = input.data<T>(), y = output.mutable_data<T>()](
            int64_t in, int64_t out) { y[out] = std::max(y[out], x[in]); });
    return absl::OkStatus();
  });
}

absl::Status PoolingLoops::ArgMax(const Tensor& input, Tensor& output,
                                  Tensor& positions) const {
  std::ranges::fill(positions.mutable_values<int64_t>(), -1);
  return VisitDType(kLoopTypes, input.dtype(), [&]<typename T>() {
    ForEachElement(
        geometry_, Writes::kOutput, pool_,
        [x = input.data<T>(), y = output.mutable_data<T>(),
         best = positions.mutable_data<int64_t>()](int64_t in, int64_t out) {
          if (best[out] >= 0 && !(x[in] > y[out])) return;
          y[out] = x[in];
          best[out] = in;
        });
    return absl::OkStatus();
  });
}

absl::Status PoolingLoops::Scatter(const Tensor& gradient,
                                   const Tensor& positions,
                                   Tensor& result) const {
  const int64_t images = geometry_.input.batch;
  const int64_t each = gradient.num_elements() / images;
  return VisitDType(kLoopTypes, gradient.dtype(), [&]<typename T>() {
    std::ranges::fill(result.mutable_values<T>(), T());
    pool_.ParallelFor(
        images, 2 * static_cast<double>(each), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin * each; i < end * each; ++i) {
            T& sum = result.mutable_data<T>()[positions.data<int64_t>()[i]];
            if constexpr (std::is_integral_v<T>) {
              // Wraps.
              __builtin_add_overflow(sum, gradient.data<T>()[i], &sum);
            } else {
              sum += gradient.data<T>()[i];
            }
          }
        });
    return absl::OkStatus();
  });
}

void PoolingLoops::SpreadToMaxima(const Tensor& input, const Tensor& output,
                                  const Tensor& gradient,
                                  Tensor& result) const {
  std::ranges::fill(result.mutable_values<float>(), 0);
  ForEachElement(geometry_, Writes::kInput, pool_,
                 [x = input.data<float>(), y = output.data<float>(),
                  dy = gradient.data<float>(),
                  dx = result.mutable_data<float>()](int64_t in, int64_t out) {
                   dx[in] += std::abs(x[in] - y[out]) < 1e-5F ? dy[out] : 0;
                 });
}

absl::Status PoolingLoops::Average(const Tensor& input, Tensor& output) const {
  if (input.dtype() != DType::kFloat64) return UnsupportedDType(input.dtype());
  std::ranges::fill(output.mutable_values<double>(), 0);
  auto* y = output.mutable_data<double>();
  ForEachElement(geometry_, Writes::kOutput, pool_,
                 [y, x = input.data<double>()](int64_t in, int64_t out) {
                   y[out] += x[in];
                 });
  const ImageDims& dims = geometry_.output;
  for (int64_t pixel = 0; pixel < dims.batch * dims.pixels(); ++pixel) {
    const auto count = static_cast<double>(Coverage(pixel));
    for (int64_t c = 0; c < dims.channels; ++c) *y++ /= count;
  }
  return absl::OkStatus();
}

absl::Status PoolingLoops::AverageGradient(const Tensor& gradient,
                                           Tensor& result) const {
  if (gradient.dtype() != DType::kFloat64)
    return UnsupportedDType(gradient.dtype());
  std::ranges::fill(result.mutable_values<double>(), 0);
  const auto* dy = gradient.data<double>();
  auto* dx = result.mutable_data<double>();
  const int64_t channels = geometry_.input.channels;
  ForEachRun(
      geometry_, Writes::kInput, pool_, channels, [&](const TapRun& run) {
        double share = 0;
        run.ForEachElement(channels, [&](int64_t in, int64_t out, int64_t c) {
          if (c == 0) share = 1 / static_cast<double>(Coverage(out / channels));
          dx[in] += dy[out] * share;
        });
      });
  return absl::OkStatus();
}

int64_t PoolingLoops::Coverage(int64_t pixel) const {
  const Sweep& sweep = geometry_.sweep;
  int64_t count = 1;
  for (int axis = 2; axis >= 0; --axis) {
    const int64_t size = geometry_.output.size[axis];
    const int64_t start =
        pixel % size * sweep.stride[axis] - sweep.pad_before[axis];
    count *= std::min(start + sweep.window[axis], geometry_.input.size[axis]) -
             std::max<int64_t>(start, 0);
    pixel /= size;
  }
  return count;
}

}  // namespace stepscope
