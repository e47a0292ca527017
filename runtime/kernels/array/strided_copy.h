// Moves elements for every layout op. It knows their size but not their type,
// and has no code per rank.
//
// Strings that would pass the memory limit are left out. The executor reports
// that for an output; a kernel that copies into a temporary must call its
// CountText.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_STRIDED_COPY_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_STRIDED_COPY_H_

#include <cstdint>

#include "runtime/kernels/array/region.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// The rough cost of copying, for IntraOpPool::ParallelFor.
inline constexpr double kCopyCyclesPerByte = 0.25;

// Both tensors must have the same dtype, and both regions the same sizes. The
// strides of `to` must be positive and decreasing, and `to` must not overlap
// `from`.
void CopyRegion(const Tensor& source, const Region& from, Tensor& target,
                const Region& to, const StepResources& resources);

// Sets every element of a region to the single element of `value`. If `value`
// is null, sets them to zero or the empty string.
void FillRegion(const Tensor* value, Tensor& target, const Region& to,
                const StepResources& resources);

// Sets an output to the elements of a region, which must have as many elements
// as `shape`. If the region is contiguous, the output shares them and nothing
// is copied. Fails if `shape` is not valid for a tensor.
absl::Status SetOutputToRegion(KernelContext& context, int index,
                               const Tensor& source, const Region& region,
                               const Shape& shape);

// Copies `run` elements from each of the `offsets` in `source`. The runs go one
// after another into `target`, starting at its element `first`.
void CopyRuns(const Tensor& source, absl::Span<const int64_t> offsets,
              int64_t run, Tensor& target, int64_t first);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_STRIDED_COPY_H_
