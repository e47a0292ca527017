// Decodes a JPEG file from memory with libjpeg-turbo, which prints nothing.
//
// Damage that stops libjpeg is INVALID_ARGUMENT. What it only warns of, such as
// stray bytes between segments, is passed over, as TensorFlow does.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_JPEG_DECODER_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_JPEG_DECODER_H_

#include <string_view>

#include "runtime/core/tensor.h"

namespace stepscope {

struct JpegOptions {
  // 1 for grey, 3 for RGB, or 0 for whichever is closer to the file.
  int channels = 0;
  // Divides the height and the width: 1, 2, 4 or 8.
  int ratio = 1;
  bool accurate_dct = false;
  bool smooth_chroma = true;
  // Whether to accept a truncated file. The missing part is then grey.
  bool recover_truncated = false;
  // Without recover_truncated, this share of the rows must be present. The
  // missing rows are black.
  float acceptable_fraction = 1;
};

// Gives uint8[height, width, channels].
absl::StatusOr<Tensor> DecodeJpeg(std::string_view file,
                                  const JpegOptions& options,
                                  Allocator& allocator);

// Returns the height, width and channels that the file's header states.
absl::StatusOr<Shape> JpegShape(std::string_view file);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_JPEG_DECODER_H_
