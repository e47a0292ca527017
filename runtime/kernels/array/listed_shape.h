// Reads a shape that an op receives as a vector of sizes, as Fill does.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_LISTED_SHAPE_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_LISTED_SHAPE_H_

#include "runtime/kernels/array/operands.h"

namespace stepscope {

// Returns the shape that input `index` lists. Before a step, its dimensions or
// its rank may be unknown.
inline absl::StatusOr<Shape> ListedShape(const Operands& operands,
                                         int index = 0) {
  ASSIGN_OR_RETURN(const Integers sizes,
                   operands.Vector(index, kUnknownDim, "the shape"));
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(sizes.size()));
  if (!sizes.known()) return shape;
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = sizes[axis];
  RETURN_IF_ERROR(shape.Validate());
  return shape;
}

inline absl::Status ShapeInFirstInput(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0], ListedShape(Operands(context)));
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_LISTED_SHAPE_H_
