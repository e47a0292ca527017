// The inner loops of strided_copy.h, specialised by the size of what they move.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_TILE_COPY_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_TILE_COPY_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "runtime/core/dtype.h"

namespace stepscope {

// One loop of a copy. Its strides count bytes.
struct CopyLoop {
  int64_t size = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

// A unit is the piece that is copied at once: one element, or a contiguous run
// of elements.
struct UnitCopier {
  // Copies a two-dimensional tile of units.
  void (*tile)(const std::byte* from, std::byte* to, CopyLoop rows,
               CopyLoop columns, int64_t unit_bytes);

  // Copies the unit at each of the `offsets`, which count elements, to
  // consecutive places in `to`.
  void (*gather)(const std::byte* from, absl::Span<const int64_t> offsets,
                 int64_t element_bytes, std::byte* to, int64_t unit_bytes);
};

UnitCopier ChooseUnitCopier(DType dtype, int64_t unit_bytes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_TILE_COPY_H_
