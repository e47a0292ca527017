// Ops that compute positions from other positions and from shapes.

#include <algorithm>
#include <limits>

#include "runtime/kernels/array/operands.h"

namespace stepscope {
namespace {

absl::StatusOr<Tensor*> AllocateIndices(KernelContext& context, int index,
                                        DType dtype, const Shape& shape) {
  if (!kIndexTypes.Contains(dtype)) return UnsupportedDType(dtype);
  return context.AllocateOutput(index, dtype, shape);
}

int64_t HighestIndex(DType dtype) {
  return dtype == DType::kInt32 ? std::numeric_limits<int32_t>::max()
                                : std::numeric_limits<int64_t>::max();
}

void Store(int64_t value, Tensor& indices, int64_t at) {
  if (indices.dtype() == DType::kInt32) {
    indices.mutable_data<int32_t>()[at] = static_cast<int32_t>(value);
  } else {
    indices.mutable_data<int64_t>()[at] = value;
  }
}

absl::StatusOr<Shape> OffsetShape(const Operands& operands) {
  RETURN_IF_ERROR(operands.CheckScalar(0, "concat_dim"));
  int64_t rank = kUnknownDim;
  for (int i = 1; i < operands.size(); ++i) {
    ASSIGN_OR_RETURN(const Integers sizes,
                     operands.Vector(i, rank, "each shape"));
    rank = std::max(rank, sizes.size());
  }
  return Shape{rank};
}

absl::Status OffsetShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, OffsetShape(Operands(context)));
  std::ranges::fill(context.outputs, shape);
  return absl::OkStatus();
}

// Where each of the tensors with these shapes starts in their concatenation.
absl::Status ConcatOffset(KernelContext& context) {
  const Operands operands(context);
  const DType dtype = context.input(1).dtype();
  ASSIGN_OR_RETURN(const Shape shape, OffsetShape(operands));
  ASSIGN_OR_RETURN(const Shape joined, ShapeOfRank(shape[0]));
  ASSIGN_OR_RETURN(
      const int axis,
      CanonicalAxis(*context.input(0).data<int32_t>(), joined.rank()));
  ASSIGN_OR_RETURN(const Integers model, operands.Elements(1));
  int64_t offset = 0;
  for (int part = 0; part < context.num_outputs(); ++part) {
    ASSIGN_OR_RETURN(const Integers sizes, operands.Elements(part + 1));
    ASSIGN_OR_RETURN(Tensor * corner,
                     AllocateIndices(context, part, dtype, shape));
    for (int i = 0; i < joined.rank(); ++i) {
      if (i != axis && sizes[i] != model[i]) {
        return InvalidArgument("the shapes may differ only on axis ", axis,
                               ", but axis ", i, " has the sizes ", model[i],
                               " and ", sizes[i]);
      }
      Store(i == axis ? offset : 0, *corner, i);
    }
    if (__builtin_add_overflow(offset, sizes[axis], &offset) ||
        offset > HighestIndex(dtype))
      return InvalidArgument("the joined length does not fit in ", dtype);
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> PermutationShape(const Operands& operands) {
  return WithRank(operands.shape(0), 1, "the permutation");
}

absl::Status InvertPermutation(KernelContext& context) {
  const Tensor& x = context.input(0);
  ASSIGN_OR_RETURN(const Shape shape, PermutationShape(Operands(context)));
  ASSIGN_OR_RETURN(Tensor * y, AllocateIndices(context, 0, x.dtype(), shape));
  return VisitDType(kIndexTypes, x.dtype(), [&]<typename T>() {
    constexpr T kUnseen = -1;
    const absl::Span<T> places = y->mutable_values<T>();
    std::ranges::fill(places, kUnseen);
    for (int64_t i = 0; i < shape[0]; ++i) {
      const T value = x.data<T>()[i];
      if (value < 0 || value >= shape[0]) {
        return InvalidArgument("a permutation of ", shape[0],
                               " elements cannot hold ", value);
      }
      if (places[value] != kUnseen)
        return InvalidArgument("the permutation holds ", value, " twice");
      places[value] = static_cast<T>(i);
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<Shape> UnravelledShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Integers dims,
                   operands.Vector(1, kUnknownDim, "dims"));
  Shape shape = operands.shape(0);
  if (shape.rank() > 1) {
    return InvalidArgument(
        "the indices must be a scalar or a vector, but their shape is ", shape);
  }
  if (shape.num_elements() == 0)
    return InvalidArgument("the indices must not be empty");
  if (shape.has_rank()) shape.Insert(0, dims.size());
  return shape;
}

absl::Status UnravelIndex(KernelContext& context) {
  const Operands operands(context);
  const DType dtype = context.input(0).dtype();
  ASSIGN_OR_RETURN(const Shape shape, UnravelledShape(operands));
  ASSIGN_OR_RETURN(const Integers indices, operands.Elements(0));
  ASSIGN_OR_RETURN(const Integers dims, operands.Elements(1));
  int64_t count = 1;
  for (int64_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] < 1)
      return InvalidArgument("dims must be positive, but one is ", dims[axis]);
    if (__builtin_mul_overflow(count, dims[axis], &count) ||
        count > HighestIndex(dtype))
      return InvalidArgument("the product of dims does not fit in ", dtype);
  }
  ASSIGN_OR_RETURN(Tensor * output, AllocateIndices(context, 0, dtype, shape));
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t rest = indices[i];
    if (rest < 0 || rest >= count) {
      return InvalidArgument("the index ", rest, " is outside an array of ",
                             count, " elements");
    }
    for (int64_t axis = dims.size() - 1; axis >= 0; rest /= dims[axis--])
      Store(rest % dims[axis], *output, axis * indices.size() + i);
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "ConcatOffset",
     .signature = "(concat_dim: int32, shape: N * shape_type) -> "
                  "(offset: N * shape_type)",
     .attrs = "N: int >= 2; shape_type: type = int32",
     .shape = OffsetShapes,
     .cost = CopyCost,
     .cpu = FromFunction<ConcatOffset>},
    {.name = "InvertPermutation",
     .signature = "(x: T) -> (y: T)",
     .attrs = "T: type = int32",
     .shape = ShapeFrom<PermutationShape>,
     .cost = CopyCost,
     .cpu = FromFunction<InvertPermutation>},
    {.name = "UnravelIndex",
     .signature = "(indices: Tidx, dims: Tidx) -> (output: Tidx)",
     .attrs = "Tidx: type = int32",
     .shape = ShapeFrom<UnravelledShape>,
     .cost = FlopsPerOutput<2>,
     .cpu = FromFunction<UnravelIndex>},
};

}  // namespace
}  // namespace stepscope
