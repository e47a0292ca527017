// How the window of a convolution or a pooling op slides over an image or a
// volume.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_WINDOW_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_WINDOW_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// The depth, the height and the width. An image is a volume of depth 1.
using Spatial = std::array<int64_t, 3>;

// A tensor's dimensions or strides, whatever its data format.
struct ImageDims {
  int64_t batch = 0;
  int64_t channels = 0;
  Spatial size = {1, 1, 1};

  // These two count the rows and the pixels of one image.
  int64_t rows() const { return size[0] * size[1]; }
  int64_t pixels() const { return rows() * size[2]; }

  bool operator==(const ImageDims&) const = default;
};

// A window on an image of a given size.
struct Sweep {
  Spatial window = {1, 1, 1};
  Spatial stride = {1, 1, 1};
  Spatial dilation = {1, 1, 1};
  Spatial pad_before = {};
  Spatial pad_after = {};

  int64_t taps() const { return window[0] * window[1] * window[2]; }

  bool operator==(const Sweep&) const = default;
};

struct Geometry {
  ImageDims input;
  // An output size is unknown where the image's or the window's size is
  // unknown.
  ImageDims output;
  Sweep sweep;
  // This is set only for a convolution whose shapes are fully known and not
  // empty.
  int64_t groups = 1;

  bool operator==(const Geometry&) const = default;
};

class Window {
 public:
  // Reads strides and padding, and data_format, dilations and explicit_paddings
  // if the op has them.
  static absl::StatusOr<Window> Create(const Attrs& attrs);
  // Leaves the strides at 1.
  static absl::StatusOr<Window> CreateUnstrided(const Attrs& attrs);

  // These three take one positive number for each axis, which must be 1 for the
  // batch and the channels. `name` is for the error.
  absl::Status SetStrides(absl::Span<const int64_t> strides);
  absl::Status SetDilations(absl::Span<const int64_t> dilations,
                            std::string_view name);
  absl::StatusOr<Spatial> SpatialPart(absl::Span<const int64_t> values,
                                      std::string_view name) const;

  // The rank of the tensors: 4 for images, and 5 for volumes.
  int rank() const { return rank_; }
  bool channels_first() const { return channels_first_; }

  // `values` has an entry for each axis, in the op's data format.
  ImageDims Split(absl::Span<const int64_t> values) const;
  Shape Join(const ImageDims& dims) const;

  // The spatial axes at the start of a list, such as a filter's dimensions.
  Spatial Leading(absl::Span<const int64_t> values) const;

  // These two list the values in oneDNN's order, leaving out an image's depth.
  std::vector<int64_t> Listed(const Spatial& values) const;
  std::vector<int64_t> Listed(const ImageDims& dims) const;

  // Checks the shape. The output has the input's channels.
  absl::StatusOr<Geometry> Over(const Shape& image, const Spatial& size) const;

 private:
  absl::Status SetPaddings(const std::vector<int64_t>& pads);

  // The first entry of a Spatial that the tensors have an axis for.
  int first_axis() const { return 5 - rank_; }

  int rank_ = 4;
  bool channels_first_ = false;
  bool pad_to_same_ = false;
  // The window's size is not set here, because it comes with each run.
  Sweep sweep_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_WINDOW_H_
