// Decodes a GIF file from memory with giflib. Damage is INVALID_ARGUMENT.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_GIF_DECODER_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_GIF_DECODER_H_

#include <string_view>

#include "runtime/core/tensor.h"

namespace stepscope {

// Returns uint8[frames, height, width, 3]. As in TensorFlow, each frame is
// drawn over the one before, and the canvas is as large as the largest frame.
absl::StatusOr<Tensor> DecodeGif(std::string_view file, bool only_first_frame,
                                 Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_GIF_DECODER_H_
