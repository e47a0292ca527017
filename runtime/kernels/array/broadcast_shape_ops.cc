// Ops that apply the rules of broadcasting to shapes given as vectors.

#include <algorithm>

#include "runtime/kernels/array/operands.h"

namespace stepscope {
namespace {

// Two shapes that broadcast together. The shorter shape is padded with leading
// 1s. As in TensorFlow, a negative size is a size like any other.
class AlignedShapes {
 public:
  static absl::StatusOr<AlignedShapes> Create(const Operands& operands) {
    ASSIGN_OR_RETURN(const Integers a, operands.Vector(0, kUnknownDim, "s0"));
    ASSIGN_OR_RETURN(const Integers b, operands.Vector(1, kUnknownDim, "s1"));
    const AlignedShapes shapes(a, b);
    for (int64_t axis = 0; a.known() && b.known() && axis < shapes.rank();
         ++axis) {
      const int64_t x = shapes.dim(0, axis);
      const int64_t y = shapes.dim(1, axis);
      if (x != y && x != 1 && y != 1) {
        return InvalidArgument(
            "the shapes cannot be broadcast together: on axis ", axis,
            " their sizes are ", x, " and ", y);
      }
    }
    return shapes;
  }

  // May be kUnknownDim before a step.
  int64_t rank() const {
    if (a_.size() == kUnknownDim || b_.size() == kUnknownDim)
      return kUnknownDim;
    return std::max(a_.size(), b_.size());
  }

  int64_t dim(int side, int64_t axis) const {
    const Integers& given = side == 0 ? a_ : b_;
    const int64_t position = axis - (rank() - given.size());
    return position < 0 ? 1 : given[position];
  }

 private:
  AlignedShapes(const Integers& a, const Integers& b) : a_(a), b_(b) {}

  Integers a_;
  Integers b_;
};

// Sets an output to `size` calls of `next`, in the dtype of the inputs.
absl::Status SetVector(KernelContext& context, int index, int64_t size,
                       absl::FunctionRef<int64_t()> next) {
  ASSIGN_OR_RETURN(
      Tensor * output,
      context.AllocateOutput(index, context.input(0).dtype(), {size}));
  return VisitDType(kIndexTypes, output->dtype(), [&]<typename T>() {
    for (T& value : output->mutable_values<T>()) value = static_cast<T>(next());
    return absl::OkStatus();
  });
}

absl::StatusOr<Shape> BroadcastArgsShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const AlignedShapes shapes, AlignedShapes::Create(operands));
  return Shape{shapes.rank()};
}

absl::Status BroadcastArgs(KernelContext& context) {
  ASSIGN_OR_RETURN(const AlignedShapes shapes,
                   AlignedShapes::Create(Operands(context)));
  int64_t next = 0;
  return SetVector(context, 0, shapes.rank(), [&] {
    const int64_t axis = next++;
    return shapes.dim(shapes.dim(0, axis) == 1 ? 1 : 0, axis);
  });
}

absl::Status GradientArgsShape(const ShapeContext& context) {
  for (Shape& output : context.outputs) output = Shape::UnknownDims(1);
  return AlignedShapes::Create(Operands(context)).status();
}

// Finds the axes over which each operand's gradient is summed: all the axes
// where that operand has size 1, unless the shapes are the same.
absl::Status BroadcastGradientArgs(KernelContext& context) {
  ASSIGN_OR_RETURN(const AlignedShapes shapes,
                   AlignedShapes::Create(Operands(context)));
  const bool same = AreIdentical(context.input(0), context.input(1));
  for (const int side : {0, 1}) {
    int64_t count = 0;
    for (int64_t axis = 0; !same && axis < shapes.rank(); ++axis)
      count += shapes.dim(side, axis) == 1 ? 1 : 0;
    int64_t axis = 0;
    RETURN_IF_ERROR(SetVector(context, side, count, [&] {
      while (shapes.dim(side, axis) != 1) ++axis;
      return axis++;
    }));
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "BroadcastArgs",
     .signature = "(s0: T, s1: T) -> (r0: T)",
     .attrs = "T: type = int32",
     .shape = ShapeFrom<BroadcastArgsShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<BroadcastArgs>},
    {.name = "BroadcastGradientArgs",
     .signature = "(s0: T, s1: T) -> (r0: T, r1: T)",
     .attrs = "T: type = int32",
     .shape = GradientArgsShape,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<BroadcastGradientArgs>},
};

}  // namespace
}  // namespace stepscope
