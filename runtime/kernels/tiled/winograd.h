// 3x3 convolutions with fewer multiplications. Squares of m x m output pixels
// take (m + 2)^2 matmuls in place of 9 m^2.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_WINOGRAD_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_WINOGRAD_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// Returns the m that should be fastest, or 0 if the direct convolution should.
int WinogradSquare(const Geometry& geometry);

absl::StatusOr<Tensor> PackWinogradFilter(const ConvolutionJob& job, int m,
                                          const StepResources& resources);

// Computes the chosen squares, of which there is at least one. winograd_guard.h
// says which are safe.
absl::Status ConvolveByWinograd(const ConvolutionJob& job, int m,
                                const Tensor& packed,
                                absl::Span<const int64_t> chosen,
                                const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_WINOGRAD_H_
