// What StridedSlice and its relatives select. Entry i of begin, end and
// strides, with bit i of each mask, is one item of a Python subscript such as
// x[1, ..., None, ::-1].

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_SUBSCRIPT_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_SUBSCRIPT_H_

#include <cstdint>
#include <string_view>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/region.h"

namespace stepscope {

inline constexpr std::string_view kSubscriptAttrs =
    "T: type; Index: type; begin_mask: int = 0; end_mask: int = 0; "
    "ellipsis_mask: int = 0; new_axis_mask: int = 0; shrink_axis_mask: int = 0";

// Begin, end and strides are the operands 1, 2 and 3.
class Subscript {
 public:
  explicit Subscript(const Attrs& attrs);

  // Returns the shape of the slice of a tensor of shape `whole`. If `region` is
  // not null, also narrows it to the slice.
  absl::StatusOr<Shape> Select(const Shape& whole, const Operands& operands,
                               Region* region = nullptr) const;

  // Writes `value`, broadcast to the slice, over that part of `target`.
  absl::Status Assign(const KernelContext& context, const Tensor& value,
                      Tensor& target) const;

 private:
  struct Items;
  struct Range;

  absl::StatusOr<Range> RangeOf(const Items& items, int item,
                                int64_t dim) const;

  const uint32_t open_begin_;
  const uint32_t open_end_;
  const uint32_t ellipsis_;
  const uint32_t new_axis_;
  const uint32_t shrink_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_SUBSCRIPT_H_
