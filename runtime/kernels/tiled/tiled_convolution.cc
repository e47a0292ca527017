#include "runtime/kernels/tiled/tiled_convolution.h"

#include <bit>

#include "runtime/core/status_macros.h"
#include "runtime/kernels/tiled/channel_windows.h"
#include "runtime/kernels/tiled/direct_convolution.h"
#include "runtime/kernels/tiled/winograd.h"

namespace stepscope {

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
  const int m = may_mix_pixels_ ? WinogradSquare(job.geometry) : 0;
  const int pixels =
      may_mix_pixels_ && filter_is_constant_ && m == 0 ? PixelsAtOnce(job) : 1;
  const auto pack = [&] {
    return m > 0 ? PackWinogradFilter(job, m, resources)
                 : PackDirectFilter(job, pixels, resources);
  };
  const auto convolve = [&](const Tensor& filter) {
    return m > 0 ? ConvolveByWinograd(job, m, filter, resources)
                 : ConvolveDirectly(job, pixels, filter, resources);
  };
  if (!filter_is_constant_) {
    ASSIGN_OR_RETURN(const Tensor filter, pack());
    return convolve(filter);
  }
  Packed& packed =
      packed_[m > 0 ? m / 2 - 1
                    : 2 + std::countr_zero(static_cast<unsigned>(pixels))];
  if (!packed.is_ready.load(std::memory_order_acquire)) {
    const std::lock_guard lock(packing_);
    if (!packed.filter.has_value()) {
      ASSIGN_OR_RETURN(packed.filter, pack());
    }
    packed.is_ready.store(true, std::memory_order_release);
  }
  return convolve(packed.filter);
}

}  // namespace stepscope
