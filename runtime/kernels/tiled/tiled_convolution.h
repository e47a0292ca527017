// Picks the tiled convolution for each shape (direct, Winograd or depthwise),
// and keeps a constant filter packed for each method that it has picked.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_TILED_CONVOLUTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_TILED_CONVOLUTION_H_

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "runtime/kernels/tiled/convolution_job.h"
#include "runtime/ops/shared_weights.h"

namespace stepscope {

// Thread-safe.
class TiledConvolution {
 public:
  // `constant_filter` is null unless every run has that filter. Winograd's
  // method and widened filters mix pixels from outside a window into its sum.
  // With `may_mix_pixels` they are used on the inputs where that does no harm.
  // The packed filters are kept in `shared`, which must not be null.
  TiledConvolution(const Tensor* constant_filter, bool may_mix_pixels,
                   std::shared_ptr<SharedWeights> shared)
      : constant_filter_(constant_filter != nullptr ? *constant_filter
                                                    : Tensor()),
        may_mix_pixels_(may_mix_pixels),
        shared_(std::move(shared)) {}

  // Whether the tiled kernels can run this convolution of images. It must have
  // one group, or be depthwise with one output for each input channel.
  static bool Takes(const Geometry& geometry);

  absl::Status Run(const ConvolutionJob& job,
                   const StepResources& resources) const;

  // See Kernel::WorkShare.
  double work_share() const {
    return work_share_.load(std::memory_order_relaxed);
  }

 private:
  // The forms in which a filter is kept. kDirect + n is the direct form that
  // computes 2^n adjacent pixels at once.
  enum Form { kWeighed, kWinograd2, kWinograd4, kDirect, kForms = kDirect + 7 };

  struct Kept {
    std::atomic<bool> is_ready = false;
    SharedWeights::Shared filter;
  };

  // Returns false, having written nothing, if too few squares are safe.
  absl::StatusOr<bool> TryWinograd(const ConvolutionJob& job, int m,
                                   const StepResources& resources) const;
  absl::StatusOr<Tensor> FilterAs(int form, const ConvolutionJob& job,
                                  const StepResources& resources) const;

  const Tensor constant_filter_;
  const bool may_mix_pixels_;
  const std::shared_ptr<SharedWeights> shared_;
  mutable std::atomic<double> work_share_ = 1;
  mutable std::mutex packing_;
  mutable std::array<Kept, kForms> kept_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_TILED_CONVOLUTION_H_
