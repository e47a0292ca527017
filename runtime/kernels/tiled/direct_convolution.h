// A convolution as the product of its windows, read in place, with the filter.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_DIRECT_CONVOLUTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_DIRECT_CONVOLUTION_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// A filter with few outputs leaves most of a vector idle. It is then widened to
// compute several adjacent pixels at once, with zeros for the taps that each
// lacks. This says how many; the packed filter depends on it.
int PixelsAtOnce(const ConvolutionJob& job);

absl::StatusOr<Tensor> PackDirectFilter(const ConvolutionJob& job, int pixels,
                                        const StepResources& resources);

absl::Status ConvolveDirectly(const ConvolutionJob& job, int pixels,
                              const Tensor& packed,
                              const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_DIRECT_CONVOLUTION_H_
