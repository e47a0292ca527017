// Finds the squares on which Winograd's method is about as exact as the direct
// one.
//
// The direct way's error in an output is bounded by the sum of |input| x
// |weight| over that output's own window. Winograd's transforms mix a whole
// patch and a whole filter, so its error follows their largest parts instead.
// The two bounds are within a constant factor of each other if
//
//  1. each window holds a fair share of its patch's energy, and
//  2. each window's values are spread too widely to hide on the filter's weak
//  weights.
//
// Values are weighted by the size of their channel's weights, so the scale of a
// channel does not matter. A patch of zeros gives zeros, and is always safe.
// A patch that has a NaN or an infinity, or could overflow, is never safe.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_WINOGRAD_GUARD_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_WINOGRAD_GUARD_H_

#include "runtime/kernels/tiled/convolution_job.h"

namespace stepscope {

// Summarises the sizes of the filter's weights, for the two functions below.
absl::StatusOr<Tensor> WeighFilter(const ConvolutionJob& job,
                                   const StepResources& resources);

// Whether any input could be safe with this filter. No input is safe if most
// weights are far smaller than the rest, or if all are multiples of 1/256. A
// filter of such round numbers counts or compares, and only the direct
// convolution does that exactly.
bool SuitsWinograd(const Tensor& weighed_filter);

// Both are int64 vectors.
struct SortedSquares {
  Tensor safe_squares;
  // The output pixels of the other squares, by their number in the batch.
  Tensor other_pixels;
};

absl::StatusOr<SortedSquares> SortSquares(const ConvolutionJob& job, int m,
                                          const Tensor& weighed_filter,
                                          const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_WINOGRAD_GUARD_H_
