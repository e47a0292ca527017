#include "runtime/kernels/tiled/tiled_convolution.h"

#include <bit>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/kernels/tiled/channel_windows.h"
#include "runtime/kernels/tiled/direct_convolution.h"
#include "runtime/kernels/tiled/winograd.h"
#include "runtime/kernels/tiled/winograd_guard.h"

namespace stepscope {
namespace {

bool HasFiniteInput(const ConvolutionJob& job, IntraOpPool& pool) {
  const ImageDims& input = job.geometry.input;
  std::atomic<bool> is_finite = true;
  pool.ParallelFor(input.batch * input.pixels() * input.channels,
                   /*cycles_each=*/0.3, [&](int64_t begin, int64_t end) {
                     if (!AreFinite(job.input + begin, end - begin))
                       is_finite = false;
                   });
  return is_finite;
}

}  // namespace

bool TiledConvolution::Takes(const Geometry& geometry) {
  const auto& [input, output, sweep, groups] = geometry;
  if (groups > 1) return groups == input.channels && groups == output.channels;
  // The direct way copies the padding out, which must not dwarf the images.
  const auto padded = [&](int axis) {
    return static_cast<double>(input.size[axis]) +
           static_cast<double>(sweep.pad_before[axis]) +
           static_cast<double>(sweep.pad_after[axis]);
  };
  return padded(1) * padded(2) <=
         16.0 * static_cast<double>(input.pixels() + output.pixels());
}

absl::Status TiledConvolution::Run(const ConvolutionJob& job,
                                   const StepResources& resources) const {
  if (job.geometry.groups > 1) {
    SlideWindows(job, resources.pool);
    return absl::OkStatus();
  }
  if (const int m = may_mix_pixels_ ? WinogradSquare(job.geometry) : 0; m > 0) {
    ASSIGN_OR_RETURN(const bool is_done, TryWinograd(job, m, resources));
    if (is_done) return absl::OkStatus();
  }
  if (work_share() != 1) work_share_ = 1;
  int pixels =
      may_mix_pixels_ && constant_filter_.has_value() ? PixelsAtOnce(job) : 1;
  if (pixels > 1 && !HasFiniteInput(job, resources.pool)) pixels = 1;
  ASSIGN_OR_RETURN(
      const Tensor filter,
      FilterAs(kDirect + std::countr_zero(static_cast<unsigned>(pixels)), job,
               resources));
  return ConvolveDirectly(job, pixels, filter, resources);
}

absl::StatusOr<bool> TiledConvolution::TryWinograd(
    const ConvolutionJob& job, int m, const StepResources& resources) const {
  ASSIGN_OR_RETURN(const Tensor weighed, FilterAs(kWeighed, job, resources));
  if (!SuitsWinograd(weighed)) return false;
  ASSIGN_OR_RETURN(const SortedSquares sorted,
                   SortSquares(job, m, weighed, resources));
  const auto safe = sorted.safe_squares.values<int64_t>();
  const auto others = sorted.other_pixels.values<int64_t>();
  // A few safe squares do not repay a pass over a second, larger filter.
  if (3 * safe.size() * m * m < others.size()) return false;
  ASSIGN_OR_RETURN(const Tensor transformed,
                   FilterAs(m == 2 ? kWinograd2 : kWinograd4, job, resources));
  RETURN_IF_ERROR(ConvolveByWinograd(job, m, transformed, safe, resources));
  // For each pair of channels, a square takes (m + 2)^2 multiplications, and a
  // pixel that is computed directly takes 9.
  const ImageDims& output = job.geometry.output;
  const auto done = safe.size() * (m + 2) * (m + 2) + 9 * others.size();
  work_share_.store(static_cast<double>(done) /
                        static_cast<double>(9 * output.batch * output.pixels()),
                    std::memory_order_relaxed);
  if (others.empty()) return true;
  ASSIGN_OR_RETURN(const Tensor direct, FilterAs(kDirect, job, resources));
  RETURN_IF_ERROR(ConvolvePixels(job, others, direct, resources));
  return true;
}

absl::StatusOr<Tensor> TiledConvolution::FilterAs(
    int form, const ConvolutionJob& job, const StepResources& resources) const {
  const auto pack = [&] {
    if (form == kWeighed) return WeighFilter(job, resources);
    if (form < kDirect)
      return PackWinogradFilter(job, form == kWinograd2 ? 2 : 4, resources);
    return PackDirectFilter(job, 1 << (form - kDirect), resources);
  };
  if (!constant_filter_.has_value()) return pack();
  Kept& kept = kept_[form];
  if (kept.is_ready.load(std::memory_order_acquire)) return *kept.filter;
  const std::lock_guard lock(packing_);
  if (kept.filter == nullptr) {
    const auto& [input, output, sweep, groups] = job.geometry;
    const FilterView& view = job.filter;
    const std::array<int64_t, 9> layout = {form,
                                           input.channels,
                                           output.channels,
                                           sweep.window[1],
                                           sweep.window[2],
                                           form > kDirect ? sweep.stride[2] : 0,
                                           view.tap_step,
                                           view.input_step,
                                           view.output_step};
    ASSIGN_OR_RETURN(
        kept.filter,
        shared_->Packed(constant_filter_, absl::StrJoin(layout, " "), pack));
    kept.is_ready.store(true, std::memory_order_release);
  }
  return *kept.filter;
}

}  // namespace stepscope
