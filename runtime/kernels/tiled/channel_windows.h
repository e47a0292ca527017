// Depthwise convolution and max pooling, whose windows slide over each channel
// by itself.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// Runs a depthwise convolution with one output for each input channel, reading
// the filter in TensorFlow's layout. A job without a filter is a max pooling.
void SlideWindows(const ConvolutionJob& job, IntraOpPool& pool);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_CHANNEL_WINDOWS_H_
