// Fourier transforms on cuFFT, and the ops that build complex64 numbers and
// take them apart. No tensor is empty.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_COMPLEX_JOBS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_COMPLEX_JOBS_H_

#include "runtime/kernels/gpu/job_list.h"
#include "runtime/ops/op.h"

namespace stepscope {

// Transforms the last `rank` axes of its one operand. `length` is the op's
// fft_length, which a transform between complex numbers lacks. The op's shape
// function has accepted the operand.
absl::StatusOr<JobList> FftJobs(FftCall::Kind kind, int rank,
                                const TensorType& input,
                                const TensorType& output,
                                absl::Span<const int64_t> length);

enum class ComplexPart { kReal, kImaginary, kMagnitude };

// Its operand has `count` complex numbers, and its result is float32.
JobList ComplexPartJobs(ComplexPart part, int64_t count);

// Its operands have `count` real parts and `count` imaginary parts.
JobList MakeComplexJobs(int64_t count);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_COMPLEX_JOBS_H_
