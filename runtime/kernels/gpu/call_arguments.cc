#include "runtime/kernels/gpu/call_arguments.h"

#include <algorithm>

#include "runtime/core/status_macros.h"

namespace stepscope {

absl::StatusOr<ImageDescriptor> ImageOf(const Window& window,
                                        const ImageDims& dims, DType dtype) {
  const Shape shape = window.Join(dims);
  RETURN_IF_ERROR(CheckFitsInt({shape.num_elements()}));
  ImageDescriptor image{.dtype = dtype, .rank = shape.rank()};
  std::ranges::copy(window.Listed(dims), image.sizes.begin());
  std::ranges::copy(window.Listed(window.Split(RowMajorStrides(shape))),
                    image.strides.begin());
  return image;
}

absl::StatusOr<SlidingWindow> SlidingWindow::Of(const Window& window,
                                                const Geometry& geometry,
                                                DType dtype) {
  const Sweep& sweep = geometry.sweep;
  SlidingWindow slid;
  ImageDims bordered = geometry.input;
  ImageDims corner{.size = {}};
  const int first = 5 - window.rank();
  for (int axis = first; axis < 3; ++axis) {
    ASSIGN_OR_RETURN(
        const Border border,
        SetWindowAxis({.size = sweep.window[axis],
                       .stride = sweep.stride[axis],
                       .dilation = sweep.dilation[axis],
                       .pad_before = sweep.pad_before[axis]},
                      sweep.pad_after[axis], geometry.input.size[axis],
                      geometry.output.size[axis], axis - first, slid.window));
    corner.size[axis] = border.before;
    bordered.size[axis] += border.before + border.after;
  }
  ASSIGN_OR_RETURN(slid.x, ImageOf(window, bordered, dtype));
  ASSIGN_OR_RETURN(slid.y, ImageOf(window, geometry.output, dtype));
  slid.has_border = bordered != geometry.input;
  slid.bordered = window.Join(bordered);
  slid.interior = Region::Whole(slid.bordered);
  const Shape begins = window.Join(corner);
  const Shape sizes = window.Join(geometry.input);
  for (int axis = 0; axis < window.rank(); ++axis)
    slid.interior.Narrow(axis, begins[axis], sizes[axis]);
  return slid;
}

Region FilterWalk(const Geometry& geometry, bool channels_last) {
  const Region whole = Region::Whole({geometry.sweep.taps(),
                                      geometry.input.channels / geometry.groups,
                                      geometry.output.channels});
  return {0,
          {whole.axes[2], whole.axes[channels_last ? 0 : 1],
           whole.axes[channels_last ? 1 : 0]}};
}

}  // namespace stepscope
