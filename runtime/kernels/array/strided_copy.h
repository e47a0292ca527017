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

// The tensors have one dtype and the regions the same sizes. `to` has positive,
// falling strides, and shares no element with `from`.
void CopyRegion(const Tensor& source, const Region& from, Tensor& target,
                const Region& to, const StepResources& resources);

// Sets a region to the one element of `value`, or if that is null to zero or
// the empty string.
void FillRegion(const Tensor* value, Tensor& target, const Region& to,
                const StepResources& resources);

// Sets an output to the elements of a region, which fill `shape`. They are
// shared if they are contiguous. Checks that a tensor may have this shape.
absl::Status SetOutputToRegion(KernelContext& context, int index,
                               const Tensor& source, const Region& region,
                               const Shape& shape);

// Copies `run` elements from each of the `offsets`, end to end from the
// target's element `first` on.
void CopyRuns(const Tensor& source, absl::Span<const int64_t> offsets,
              int64_t run, Tensor& target, int64_t first);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_STRIDED_COPY_H_
