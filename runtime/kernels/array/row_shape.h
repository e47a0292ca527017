// The shape of the rows that a tensor of indices picks out of its data.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_ROW_SHAPE_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_ROW_SHAPE_H_

#include <algorithm>
#include <string_view>

#include "runtime/core/shape.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

// Returns the dimensions of `data` that follow those of `indices`. For example,
// indices of shape [5] and data of shape [5,3,2] give [3,2]. Fails unless
// `data` starts with `indices`. `what` names the indices in the error.
inline absl::StatusOr<Shape> RowShape(const Shape& indices, const Shape& data,
                                      std::string_view what) {
  if (!indices.has_rank() || !data.has_rank()) return Shape::UnknownRank();
  if (!std::ranges::equal(indices.dims(),
                          data.dims().subspan(0, indices.rank()), DimsAgree)) {
    return InvalidArgument("the shape of the data, ", data,
                           ", must start with that of ", what, ", ", indices);
  }
  return Shape(data.dims().subspan(indices.rank()));
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_ROW_SHAPE_H_
