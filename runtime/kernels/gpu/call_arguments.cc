#include "runtime/kernels/gpu/call_arguments.h"

#include <algorithm>
#include <limits>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

absl::Status CheckFitsInt(std::initializer_list<int64_t> values) {
  if (std::min(values) >= 0 &&
      std::max(values) <= std::numeric_limits<int>::max())
    return absl::OkStatus();
  return Unimplemented("the GPU's libraries take sizes below 2^31");
}

StoredMatrix MatricesOf(const Shape& shape) {
  const int64_t columns = shape.back();
  const int64_t rows = shape[shape.rank() - 2];
  return {columns, rows,
          shape.num_elements() > rows * columns ? rows * columns : 0};
}

}  // namespace

absl::StatusOr<MatMulCall> MatMulCallOf(const Shape& a, const Shape& b,
                                        bool transpose_a, bool transpose_b,
                                        int64_t batch, DType dtype) {
  MatMulCall call{.a = MatricesOf(b),
                  .b = MatricesOf(a),
                  .transpose_a = transpose_b,
                  .transpose_b = transpose_a,
                  .operand_type = dtype,
                  .result_type = dtype};
  // A batch times one matrix is one tall matmul.
  if (call.a.batch_stride == 0 && !transpose_a) {
    call.b = {call.b.rows, call.b.columns * batch, 0};
    batch = 1;
  }
  call.d.rows = call.transpose_a ? call.a.columns : call.a.rows;
  call.d.columns = call.transpose_b ? call.b.rows : call.b.columns;
  call.d.batch_stride = batch > 1 ? call.d.rows * call.d.columns : 0;
  RETURN_IF_ERROR(CheckFitsInt(
      {batch, call.a.rows, call.a.columns, call.b.rows, call.b.columns}));
  call.batch = static_cast<int>(batch);
  return call;
}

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
    const int64_t before = sweep.pad_before[axis];
    const int64_t after = sweep.pad_after[axis];
    RETURN_IF_ERROR(CheckFitsInt({before, after, sweep.window[axis],
                                  sweep.stride[axis], sweep.dilation[axis]}));
    const int64_t room = bordered.size[axis] + 2 * before -
                         (sweep.window[axis] - 1) * sweep.dilation[axis] - 1;
    const bool is_enough = room >= 0 && 1 + room / sweep.stride[axis] ==
                                            geometry.output.size[axis];
    const int64_t both = is_enough ? before : std::min(before, after);
    corner.size[axis] = before - both;
    if (!is_enough) bordered.size[axis] += before + after - 2 * both;
    slid.window.size[axis - first] = static_cast<int>(sweep.window[axis]);
    slid.window.padding[axis - first] = static_cast<int>(both);
    slid.window.stride[axis - first] = static_cast<int>(sweep.stride[axis]);
    slid.window.dilation[axis - first] = static_cast<int>(sweep.dilation[axis]);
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
