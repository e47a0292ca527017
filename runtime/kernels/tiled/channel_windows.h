// Windows that slide over each channel by itself.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// A depthwise convolution with one output for each input channel, and the
// filter as TensorFlow has it. Without a filter, max pooling.
void SlideWindows(const ConvolutionJob& job, IntraOpPool& pool);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_
