// The rules by which shapes and windows become arguments of cuBLASLt and cuDNN.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_LIBRARY_ARGUMENTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_LIBRARY_ARGUMENTS_H_

#include <initializer_list>

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/program/operations.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

// Fails with UNIMPLEMENTED.
absl::Status CheckFitsInt(std::initializer_list<int64_t> values);

// The product of row-major matrices that fit together. None is empty, and each
// operand has `batch` matrices or one. cuBLAS sees a row-major matrix as its
// transpose, so it is asked for (ab)' = b'a': its A is `b`, and its B is `a`.
absl::StatusOr<MatMulCall> MatMulCallOf(const Shape& a, const Shape& b,
                                        bool transpose_a, bool transpose_b,
                                        int64_t batch, DType dtype);

// cuDNN pads both sides of an axis alike. Where that gives another result than
// the padding that is wanted, the image gets the difference as a border first.
struct Border {
  int64_t before = 0;
  int64_t after = 0;
};

// Sets one spatial axis of `window`, and returns the border that it needs.
absl::StatusOr<Border> SetWindowAxis(const gpu_op::WindowAxis& wanted,
                                     int64_t pad_after, int64_t input_size,
                                     int64_t output_size, int axis,
                                     WindowDescriptor& window);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_LIBRARY_ARGUMENTS_H_
