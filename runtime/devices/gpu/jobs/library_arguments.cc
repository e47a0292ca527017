#include "runtime/devices/gpu/jobs/library_arguments.h"

#include <algorithm>
#include <limits>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

StoredMatrix MatricesOf(const Shape& shape) {
  const int64_t columns = shape.back();
  const int64_t rows = shape[shape.rank() - 2];
  return {columns, rows,
          shape.num_elements() > rows * columns ? rows * columns : 0};
}

}  // namespace

absl::Status CheckFitsInt(std::initializer_list<int64_t> values) {
  if (std::min(values) >= 0 &&
      std::max(values) <= std::numeric_limits<int>::max())
    return absl::OkStatus();
  return Unimplemented("the GPU's libraries take sizes below 2^31");
}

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

absl::StatusOr<Border> SetWindowAxis(const gpu_op::WindowAxis& wanted,
                                     int64_t pad_after, int64_t input_size,
                                     int64_t output_size, int axis,
                                     WindowDescriptor& window) {
  const int64_t before = wanted.pad_before;
  RETURN_IF_ERROR(CheckFitsInt(
      {before, pad_after, wanted.size, wanted.stride, wanted.dilation}));
  const int64_t room =
      input_size + 2 * before - (wanted.size - 1) * wanted.dilation - 1;
  const bool is_enough = room >= 0 && 1 + room / wanted.stride == output_size;
  const int64_t both = is_enough ? before : std::min(before, pad_after);
  window.size[axis] = static_cast<int>(wanted.size);
  window.padding[axis] = static_cast<int>(both);
  window.stride[axis] = static_cast<int>(wanted.stride);
  window.dilation[axis] = static_cast<int>(wanted.dilation);
  return is_enough ? Border() : Border{before - both, pad_after - both};
}

}  // namespace stepscope
