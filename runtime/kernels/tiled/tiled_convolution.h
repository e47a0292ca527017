// Chooses among our own convolutions for each shape, and keeps a constant
// filter packed for each way that was chosen.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_TILED_CONVOLUTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_TILED_CONVOLUTION_H_

#include <array>
#include <atomic>
#include <mutex>

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// Thread-safe.
class TiledConvolution {
 public:
  // Both Winograd's method and widened filters multiply pixels outside a window
  // by zero, in effect, so a NaN or an infinity also spoils nearby results.
  TiledConvolution(bool filter_is_constant, bool may_mix_pixels)
      : filter_is_constant_(filter_is_constant),
        may_mix_pixels_(may_mix_pixels) {}

  // Of images, with one group or one for each input and output channel.
  static bool Takes(const Geometry& geometry);

  absl::Status Run(const ConvolutionJob& job,
                   const StepResources& resources) const;

 private:
  struct Packed {
    std::atomic<bool> is_ready = false;
    Tensor filter;
  };

  const bool filter_is_constant_;
  const bool may_mix_pixels_;
  mutable std::mutex packing_;
  // Winograd's two, and then by the logarithm of the pixels at once.
  mutable std::array<Packed, 9> packed_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_TILED_CONVOLUTION_H_
