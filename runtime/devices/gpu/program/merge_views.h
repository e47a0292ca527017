// Turns a view of a view into one view, where strides can express it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_MERGE_VIEWS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_MERGE_VIEWS_H_

#include <optional>

#include "runtime/devices/gpu/program/operations.h"

namespace stepscope {

// `outer` is a view of the elements that `inner` gives. Returns the view of
// inner's operand that has the same elements. A transposed matrix that is then
// flattened has no such view.
std::optional<gpu_op::View> MergeViews(const Shape& outer_shape,
                                       const gpu_op::View& outer,
                                       const Shape& inner_shape,
                                       const gpu_op::View& inner);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_MERGE_VIEWS_H_
