// Windows that slide over each channel by itself.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// With one output for each input channel, and the filter as TensorFlow has it.
void ConvolveDepthwise(const ConvolutionJob& job, IntraOpPool& pool);

// The job has no filter.
void PoolMaxima(const ConvolutionJob& job, IntraOpPool& pool);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_
