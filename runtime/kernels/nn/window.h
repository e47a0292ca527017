// How the window of a convolution or a pooling op slides over an image.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_WINDOW_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_WINDOW_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// The height, then the width.
using Spatial = std::array<int64_t, 2>;

// An image tensor's dimensions or strides, whatever its data format. The order
// of the fields is oneDNN's.
struct ImageDims {
  int64_t batch = 0;
  int64_t channels = 0;
  Spatial size = {};

  std::vector<int64_t> ToVector() const {
    return {batch, channels, size[0], size[1]};
  }
};

// A window on an image of a given size.
struct Sweep {
  Spatial window;
  Spatial stride;
  Spatial dilation;
  Spatial pad_before = {};
  Spatial pad_after = {};
  // Unknown where the image's or the window's size is.
  Spatial output = {};
};

class Window {
 public:
  // Reads data_format, strides and padding, and dilations and explicit_paddings
  // if the op has them.
  static absl::StatusOr<Window> Create(const Attrs& attrs);

  // Of an attribute with one positive number for each axis, which must be 1 for
  // the batch and the channels.
  absl::StatusOr<Spatial> SpatialAttr(const Attrs& attrs,
                                      std::string_view name) const;

  // `values` has four entries, in the op's data format.
  ImageDims Split(absl::Span<const int64_t> values) const;
  Shape Join(const ImageDims& dims) const;

  absl::StatusOr<Sweep> Over(Spatial image, Spatial window) const;

 private:
  bool channels_first_ = false;
  bool pad_to_same_ = false;
  Spatial stride_ = {1, 1};
  Spatial dilation_ = {1, 1};
  Spatial pad_before_ = {};
  Spatial pad_after_ = {};
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_WINDOW_H_
