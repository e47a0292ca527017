// A strided walk over some of a tensor's elements, like a NumPy view. The ops
// that slice, transpose, reverse or broadcast each describe a region, and leave
// the copying to strided_copy.h.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_REGION_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_REGION_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "runtime/core/shape.h"

namespace stepscope {

// Offsets and strides count elements.
struct Region {
  struct Axis {
    int64_t size;
    // Negative to walk backwards, zero to repeat.
    int64_t stride;
  };

  // Every element of a tensor of this shape, in order.
  static Region Whole(const Shape& shape);

  // Keeps `count` positions of an axis, starting at `begin` and `step` apart.
  // All those positions must be in range.
  void Narrow(int axis, int64_t begin, int64_t count, int64_t step = 1);

  // Returns the region of a dense tensor that has the same sizes as this
  // region.
  Region Packed() const;

  // Whether the walk is one unbroken, forward run.
  bool IsContiguous() const;

  int64_t first = 0;
  // The axes, outermost first. There is room for twice the usual rank, because
  // some ops split each dimension of their input into two axes.
  absl::InlinedVector<Axis, 12> axes;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_REGION_H_
