#include "runtime/kernels/nn/pooling.h"

#include <algorithm>

namespace stepscope {
namespace {

// Cuts off the part of a window that is padding wherever the window stands, so
// that the work depends on the image's size alone.
void Trim(Geometry& geometry, int axis) {
  Sweep& sweep = geometry.sweep;
  const int64_t last_start =
      (geometry.output.size[axis] - 1) * sweep.stride[axis];
  const int64_t before =
      std::max<int64_t>(0, sweep.pad_before[axis] - last_start);
  const int64_t after =
      std::max<int64_t>(0, sweep.window[axis] - sweep.pad_before[axis] -
                               geometry.input.size[axis]);
  sweep.window[axis] -= before + after;
  sweep.pad_before[axis] -= before;
  sweep.pad_after[axis] -= after;
}

}  // namespace

absl::StatusOr<Pooling> Pooling::Create(const Attrs& attrs,
                                        AcrossChannels across) {
  Pooling pooling;
  ASSIGN_OR_RETURN(pooling.window_, Window::CreateUnstrided(attrs));
  pooling.across_ = across;
  if (attrs.Find("ksize") != nullptr) {
    const std::vector<int64_t>& ksize = attrs.Ints("ksize");
    const std::vector<int64_t>& strides = attrs.Ints("strides");
    pooling.ksize_.assign(ksize.begin(), ksize.end());
    pooling.strides_.assign(strides.begin(), strides.end());
  }
  return pooling;
}

absl::StatusOr<Geometry> Pooling::Over(const Shape& image,
                                       const Operands& operands) const {
  if (!ksize_.empty()) return Over(image, ksize_, strides_);
  const int last = operands.size() - 1;
  ASSIGN_OR_RETURN(const Integers ksize, operands.Vector(last - 1, 4, "ksize"));
  ASSIGN_OR_RETURN(const Integers strides, operands.Vector(last, 4, "strides"));
  if (ksize.known() && strides.known()) {
    return Over(image, {ksize[0], ksize[1], ksize[2], ksize[3]},
                {strides[0], strides[1], strides[2], strides[3]});
  }
  ASSIGN_OR_RETURN(Geometry geometry,
                   window_.Over(image, {1, kUnknownDim, kUnknownDim}));
  if (across_ == AcrossChannels::kAllowed)
    geometry.output.channels = kUnknownDim;
  return geometry;
}

absl::StatusOr<Geometry> Pooling::Over(const Shape& image, const Dims& ksize,
                                       const Dims& strides) const {
  if (across_ == AcrossChannels::kAllowed && !window_.channels_first() &&
      ksize.back() > 1 && ksize == Dims{1, 1, 1, ksize.back()} &&
      strides == ksize)
    return OverChannels(image, ksize.back());
  Window window = window_;
  RETURN_IF_ERROR(window.SetStrides(strides));
  ASSIGN_OR_RETURN(const Spatial size, window.SpatialPart(ksize, "ksize"));
  ASSIGN_OR_RETURN(Geometry geometry, window.Over(image, size));
  for (int axis = 0; axis < 3; ++axis) {
    const Sweep& sweep = geometry.sweep;
    const bool has_windows = geometry.output.size[axis] > 0;
    if (std::max(sweep.pad_before[axis], sweep.pad_after[axis]) >= size[axis] ||
        (geometry.input.size[axis] == 0 && has_windows))
      return InvalidArgument("a window would cover nothing but padding");
    if (has_windows) Trim(geometry, axis);
  }
  return geometry;
}

absl::StatusOr<Geometry> Pooling::OverChannels(const Shape& image,
                                               int64_t count) const {
  ASSIGN_OR_RETURN(const Shape shape, WithRank(image, 4, "the input"));
  const ImageDims input = window_.Split(shape.dims());
  Geometry geometry{input, input};
  if (input.channels == kUnknownDim) return geometry;
  if (input.channels % count != 0) {
    return Unimplemented("a window of ", count, " channels must divide the ",
                         input.channels, " of the input");
  }
  geometry.output.channels /= count;
  return geometry;
}

Cost PoolingCost(const CostContext& context, const Shape& image,
                 const Shape& pooled) {
  // Where the window is an input, its size is not known here.
  if (context.attrs.Find("ksize") == nullptr)
    return {image.num_elements(), context.TotalBytes()};
  int64_t taps = 1;
  for (int axis = 0; axis < image.rank(); ++axis)
    taps *= std::min(context.attrs.Ints("ksize")[axis], image[axis]);
  return {pooled.num_elements() * taps, context.TotalBytes()};
}

}  // namespace stepscope
