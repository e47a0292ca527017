// Encodes [height, width, channels] images in memory, with libpng and
// libjpeg-turbo.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_IMAGE_ENCODER_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_IMAGE_ENCODER_H_

#include <string>

#include "runtime/core/tensor.h"

namespace stepscope {

// Takes uint8 or uint16, with 1 to 4 channels. `level` is zlib's, and -1 is its
// default.
absl::StatusOr<std::string> EncodePng(const Tensor& image, int level = -1);

struct JpegEncoding {
  int quality = 95;
  bool is_progressive = false;
  bool optimises_size = false;
  bool halves_chroma = true;
  bool density_is_per_inch = true;
  int x_density = 300;
  int y_density = 300;
  std::string xmp_metadata;
};

// Takes uint8, with 1 or 3 channels.
absl::StatusOr<std::string> EncodeJpeg(const Tensor& image,
                                       const JpegEncoding& encoding);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_IMAGE_ENCODER_H_
