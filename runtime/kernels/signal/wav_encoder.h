// Encodes audio as a WAV file of 16-bit samples.

#ifndef STEPSCOPE_RUNTIME_KERNELS_SIGNAL_WAV_ENCODER_H_
#define STEPSCOPE_RUNTIME_KERNELS_SIGNAL_WAV_ENCODER_H_

#include <string>

#include "runtime/core/tensor.h"

namespace stepscope {

// `audio` is float32[frames, channels]. Samples beyond [-1, 1] are clipped.
absl::StatusOr<std::string> EncodeWav(const Tensor& audio, int64_t sample_rate);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_SIGNAL_WAV_ENCODER_H_
