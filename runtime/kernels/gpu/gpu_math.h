// Element-wise ops and folds of whole tensors on the current GPU, from which
// kernels are put together.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_MATH_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_MATH_H_

#include "runtime/kernels/gpu/gpu_launch.h"
#include "runtime/kernels/math/reduce.h"
#include "runtime/ops/formula.h"

namespace stepscope {

// Runs a scalar program on each element; ProgramOf writes one from a formula.
// Broadcasts the inputs to the output's shape, and fails if one does not fit.
// It computes in float64 if a tensor is float64, in integers if all inputs are
// integers, and otherwise in float32.
absl::Status MapInto(GpuQueue& gpu, const Tensor& output,
                     absl::Span<const ScalarStep> steps,
                     absl::Span<const Tensor> inputs);

// The result has the dtype of the first input.
absl::StatusOr<Tensor> Map(GpuQueue& gpu, const ScalarProgram& program,
                           absl::Span<const Tensor> inputs);
absl::StatusOr<Tensor> Map(GpuQueue& gpu, ScalarOp op,
                           absl::Span<const Tensor> inputs);

// Whether a denormal input can show in the result. If not, the steps take
// denormals for zero and give none, so nothing need be flushed around them.
bool MayPassDenormals(absl::Span<const ScalarStep> steps, int num_inputs);
inline bool MayPassDenormals(const ScalarProgram& program) {
  return MayPassDenormals(program, program.num_inputs);
}

// Shares the elements if they have that dtype.
absl::StatusOr<Tensor> CastOnGpu(GpuQueue& gpu, const Tensor& tensor,
                                 DType dtype);

// Broadcasts the tensor. Shares the elements if they have that shape.
absl::StatusOr<Tensor> Spread(GpuQueue& gpu, const Tensor& tensor,
                              const Shape& shape);

absl::StatusOr<Tensor> FilledOnGpu(GpuQueue& gpu, DType dtype,
                                   const Shape& shape, float value);

// `join` is as for a Joiner, and `shape` one of the two reduced shapes. The
// result is divided by `divisor`.
absl::StatusOr<Tensor> FoldOnGpu(GpuQueue& gpu, ScalarOp join, const Tensor& x,
                                 const AxisSet& axes, DType dtype,
                                 const Shape& shape, int64_t divisor = 1);

// Every axis of that rank but one.
AxisSet AxesBesides(int axis, int rank);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_MATH_H_
