// Decodes a PNG file from memory with libpng. Damage is INVALID_ARGUMENT.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_PNG_DECODER_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_PNG_DECODER_H_

#include <string_view>

#include "runtime/core/tensor.h"

namespace stepscope {

// Returns [height, width, channels] of uint8 or uint16. `channels` is 1 for
// grey, 2 for grey and alpha, 3 for RGB, 4 for RGBA, or 0 for what the file
// has.
absl::StatusOr<Tensor> DecodePng(std::string_view file, int channels,
                                 DType dtype, Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_PNG_DECODER_H_
