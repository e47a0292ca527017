// The shapes of a gradient op's operands, and its result when it has no terms.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_GRADIENT_SHAPES_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_GRADIENT_SHAPES_H_

#include <algorithm>
#include <string_view>

#include "runtime/kernels/array/operands.h"

namespace stepscope {

// The shape that an input spells out as a vector of `rank` sizes.
inline absl::StatusOr<Shape> SizesInput(const Operands& operands, int index,
                                        int rank, std::string_view what) {
  ASSIGN_OR_RETURN(const Integers sizes, operands.Vector(index, rank, what));
  Shape shape = Shape::UnknownDims(rank);
  if (!sizes.known()) return shape;
  for (int axis = 0; axis < rank; ++axis) shape[axis] = sizes[axis];
  RETURN_IF_ERROR(WithContext(shape.Validate(), what));
  return shape;
}

// Checks that a tensor, such as an incoming gradient, has the shape of the
// forward op's output.
inline absl::Status CheckLikeOutput(const Shape& given, const Shape& output,
                                    std::string_view what) {
  if (MergeShapes(given, output).ok()) return absl::OkStatus();
  return InvalidArgument(what, " has the shape ", given,
                         ", but the forward op's output has ", output);
}

inline absl::Status SetZeroOutput(KernelContext& context, int index,
                                  DType dtype, const Shape& shape) {
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(index, dtype, shape));
  std::fill_n(output->mutable_bytes(), output->num_bytes(), std::byte{0});
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_GRADIENT_SHAPES_H_
