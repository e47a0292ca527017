// Where the pixels of a resized image come from. Positions are worked out in
// float32, in TensorFlow's order and with its fused multiply-adds, because
// their rounding decides which pixels are read.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_RESIZE_GRID_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_RESIZE_GRID_H_

#include <limits>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/image/sampling.h"

namespace stepscope {

inline constexpr int64_t kMaxSide = std::numeric_limits<int32_t>::max() - 1;

inline constexpr std::string_view kResizeAttrs =
    "T: type; align_corners: bool = false; half_pixel_centers: bool = false";

// Checks the images in input 0. Returns their shape with the height and width
// that input `size_input` gives.
inline absl::StatusOr<Shape> ResizedShape(const Operands& operands,
                                          int size_input,
                                          int64_t max_side = kMaxSide) {
  ASSIGN_OR_RETURN(Shape shape, WithRank(operands.shape(0), 4, "the images"));
  ASSIGN_OR_RETURN(const Integers size,
                   operands.Vector(size_input, 2, "the size"));
  for (const int axis : {1, 2}) {
    if (shape[axis] == 0 || shape[axis] > max_side) {
      return InvalidArgument("the images' height and width must be in [1, ",
                             max_side, "], but their shape is ",
                             operands.shape(0));
    }
    if (size.known() && size[axis - 1] <= 0) {
      return InvalidArgument("the size must be positive, not ", size[0], " by ",
                             size[1]);
    }
    shape[axis] = size.known() ? size[axis - 1] : kUnknownDim;
  }
  return shape;
}

inline absl::Status CheckPixelType(DType dtype) {
  return kRealTypes.Contains(dtype) ? absl::OkStatus()
                                    : UnsupportedDType(dtype);
}

// In each method, an axis is resized from size `from` to size `to`.
struct ResizeGrid {
  explicit ResizeGrid(const Attrs& attrs)
      : align_corners(IsSet(attrs, "align_corners")),
        half_pixel_centers(IsSet(attrs, "half_pixel_centers")) {}

  absl::Status Check() const {
    if (!align_corners || !half_pixel_centers) return absl::OkStatus();
    return InvalidArgument(
        "align_corners and half_pixel_centers cannot both be set");
  }

  float Scale(int64_t from, int64_t to) const {
    const int64_t ends = align_corners && from > 1 && to > 1 ? 1 : 0;
    return static_cast<float>(from - ends) / static_cast<float>(to - ends);
  }

  float Position(int64_t pixel, int64_t from, int64_t to) const {
    return std::fma(static_cast<float>(pixel) + Offset(), Scale(from, to),
                    -Offset());
  }

  Tap Linear(int64_t pixel, int64_t from, int64_t to) const {
    return Tap::Between(Position(pixel, from, to), from);
  }

  Tap Nearest(int64_t pixel, int64_t from, int64_t to) const {
    const float centre = Centre(pixel, from, to);
    return Tap::At(align_corners ? std::round(centre) : std::floor(centre),
                   from);
  }

  bool align_corners;
  bool half_pixel_centers;

 private:
  static bool IsSet(const Attrs& attrs, std::string_view name) {
    return attrs.Find(name) != nullptr && attrs.Bool(name);
  }
  float Offset() const { return half_pixel_centers ? 0.5F : 0; }
  float Centre(int64_t pixel, int64_t from, int64_t to) const {
    return (static_cast<float>(pixel) + Offset()) * Scale(from, to);
  }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_RESIZE_GRID_H_
