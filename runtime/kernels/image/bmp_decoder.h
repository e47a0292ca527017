// Decodes an uncompressed BMP file of 8, 24 or 32 bits a pixel from memory.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_BMP_DECODER_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_BMP_DECODER_H_

#include <string_view>

#include "runtime/core/tensor.h"

namespace stepscope {

// Returns uint8[height, width, channels]. `channels` is 3, 4, or 0 for what the
// file has.
absl::StatusOr<Tensor> DecodeBmp(std::string_view file, int channels,
                                 Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_BMP_DECODER_H_
