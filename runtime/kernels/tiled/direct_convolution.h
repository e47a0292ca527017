// The direct convolution: a matmul of the input's windows, read in place, with
// the filter.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_DIRECT_CONVOLUTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_DIRECT_CONVOLUTION_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// Returns how many adjacent pixels to compute at once. A filter with few output
// channels would leave most of a vector idle, so it is widened to cover several
// pixels, with zeros for the taps that a pixel lacks. Those zeros would spread
// a NaN or an infinity, so a widened filter needs a finite input.
int PixelsAtOnce(const ConvolutionJob& job);

absl::StatusOr<Tensor> PackDirectFilter(const ConvolutionJob& job, int pixels,
                                        const StepResources& resources);

absl::Status ConvolveDirectly(const ConvolutionJob& job, int pixels,
                              const Tensor& packed,
                              const StepResources& resources);

// Computes only these output pixels, by their number in the batch. The filter
// is packed for one pixel at once.
absl::Status ConvolvePixels(const ConvolutionJob& job,
                            absl::Span<const int64_t> chosen,
                            const Tensor& packed,
                            const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_DIRECT_CONVOLUTION_H_
