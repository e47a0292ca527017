#include "runtime/kernels/gpu/resize_tables.h"

#include <algorithm>

#include "runtime/kernels/image/resize_grid.h"

namespace stepscope {

absl::StatusOr<ResizeTaps> ResizeTaps::Of(Resizing method, const Attrs& attrs,
                                          int64_t from, int64_t to) {
  const ResizeGrid grid(attrs);
  ResizeTaps taps;
  ASSIGN_OR_RETURN(taps.low, Tensor::Create(DType::kInt32, {to}));
  ASSIGN_OR_RETURN(taps.high, Tensor::Create(DType::kInt32, {to}));
  ASSIGN_OR_RETURN(taps.weights, Tensor::Create(DType::kFloat32, {to}));
  for (int64_t pixel = 0; pixel < to; ++pixel) {
    const Tap tap = method == Resizing::kBilinear
                        ? grid.Linear(pixel, from, to)
                        : grid.Nearest(pixel, from, to);
    taps.low.mutable_data<int32_t>()[pixel] = tap.low;
    taps.high.mutable_data<int32_t>()[pixel] = tap.high;
    taps.weights.mutable_data<float>()[pixel] = tap.weight;
  }
  return taps;
}

absl::StatusOr<ResizeTerms> ResizeTerms::Of(Resizing method, const Attrs& attrs,
                                            int64_t from, int64_t to) {
  ASSIGN_OR_RETURN(const ResizeTaps taps,
                   ResizeTaps::Of(method, attrs, from, to));
  ASSIGN_OR_RETURN(Tensor tally, Tensor::Create(DType::kInt64, {from}));
  const absl::Span<int64_t> counts = tally.mutable_values<int64_t>();
  // Calls `visit` with each term's original pixel, its position among that
  // pixel's terms, its resized pixel and its weight.
  const auto for_each_term = [&](const auto& visit) {
    std::ranges::fill(counts, 0);
    for (int32_t pixel = 0; pixel < to; ++pixel) {
      const float weight = taps.weights.data<float>()[pixel];
      const int32_t low = taps.low.data<int32_t>()[pixel];
      const int32_t high = taps.high.data<int32_t>()[pixel];
      visit(low, counts[low]++, pixel, 1 - weight);
      if (method == Resizing::kBilinear)
        visit(high, counts[high]++, pixel, weight);
    }
  };
  for_each_term([](int64_t, int64_t, int32_t, float) {});
  const int64_t most = std::ranges::max(counts);
  ResizeTerms terms;
  ASSIGN_OR_RETURN(terms.pixels, Tensor::Create(DType::kInt32, {from, most}));
  ASSIGN_OR_RETURN(terms.weights,
                   Tensor::Create(DType::kFloat32, {from, most}));
  const absl::Span<int32_t> pixels = terms.pixels.mutable_values<int32_t>();
  const absl::Span<float> weights = terms.weights.mutable_values<float>();
  std::ranges::fill(pixels, -1);
  std::ranges::fill(weights, 0);
  for_each_term(
      [&](int64_t original, int64_t position, int32_t pixel, float weight) {
        pixels[original * most + position] = pixel;
        weights[original * most + position] = weight;
      });
  return terms;
}

}  // namespace stepscope
