// Ops that read a tensor's shape, or give its elements a new shape.

#include <limits>
#include <vector>

#include "runtime/kernels/array/operands.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::Status SetOutputToSizes(KernelContext& context, int index, DType dtype,
                              const Shape& shape,
                              absl::Span<const int64_t> sizes) {
  return VisitDType(kIndexTypes, dtype, [&]<typename T>() -> absl::Status {
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(index, dtype, shape));
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] > std::numeric_limits<T>::max()) {
        return InvalidArgument("the size ", sizes[i], " does not fit in ",
                               dtype, "; set out_type to int64");
      }
      output->mutable_data<T>()[i] = static_cast<T>(sizes[i]);
    }
    return absl::OkStatus();
  });
}

class ShapeKernel final : public Kernel {
 public:
  explicit ShapeKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("out_type")) {}

  static absl::Status OutputShapes(const ShapeContext& context) {
    for (size_t i = 0; i < context.inputs.size(); ++i)
      context.outputs[i] = {RankOrUnknown(context.inputs[i])};
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    for (int i = 0; i < context.num_inputs(); ++i) {
      const Shape& shape = context.input(i).shape();
      RETURN_IF_ERROR(
          SetOutputToSizes(context, i, dtype_, {shape.rank()}, shape.dims()));
    }
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

class SizeKernel final : public Kernel {
 public:
  explicit SizeKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("out_type")) {}

  absl::Status Run(KernelContext& context) const override {
    return SetOutputToSizes(context, 0, dtype_, {},
                            {context.input(0).num_elements()});
  }

 private:
  const DType dtype_;
};

absl::Status Rank(KernelContext& context) {
  return SetOutputToSizes(context, 0, DType::kInt32, {},
                          {context.input(0).rank()});
}

// The product of the positive dimensions, or kUnknownDim if it overflows.
int64_t PositiveProduct(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t dim : shape.dims()) {
    if (dim > 0 && __builtin_mul_overflow(product, dim, &product))
      return kUnknownDim;
  }
  return product;
}

absl::StatusOr<Shape> ReshapedShape(const Operands& operands) {
  // Old graphs give a one-dimensional shape as a scalar.
  if (operands.shape(1).rank() > 1) {
    return InvalidArgument("the new shape must be a vector, but it is ",
                           operands.shape(1));
  }
  ASSIGN_OR_RETURN(const Integers sizes, operands.Elements(1));
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(sizes.size()));
  if (!sizes.known()) return shape;

  int free_axis = -1;
  bool has_zero = false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = sizes[axis];
    has_zero |= shape[axis] == 0;
    if (shape[axis] >= 0) continue;
    if (shape[axis] < -1 || free_axis >= 0) {
      return InvalidArgument("dimension ", axis, " of the new shape is ",
                             shape[axis],
                             "; one may be -1, and no other may be negative");
    }
    free_axis = axis;
  }
  const int64_t product = PositiveProduct(shape);
  if (product == kUnknownDim)
    return InvalidArgument("the shape ", shape, " has more than 2^63 elements");

  const Shape& input = operands.shape(0);
  const int64_t count = input.num_elements();
  if (count == kUnknownDim) return shape;
  Shape result = shape;
  if (free_axis >= 0) {
    // If both shapes have a zero, any size would do. TensorFlow takes the size
    // that fits the other dimensions.
    const int64_t elements = has_zero ? PositiveProduct(input) : count;
    if (elements == kUnknownDim) return shape;
    result[free_axis] = elements / product;
  }
  if (result.num_elements() != count) {
    return InvalidArgument("the ", count, " elements of the shape ", input,
                           " do not fit the shape ", shape);
  }
  return result;
}

absl::StatusOr<Shape> ExpandedShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> given,
                   operands.Single(1, "the axis"));
  Shape shape = operands.shape(0);
  if (!shape.has_rank()) return shape;
  if (!given) return ShapeOfRank(shape.rank() + 1);
  ASSIGN_OR_RETURN(const int axis, CanonicalAxis(*given, shape.rank() + 1));
  shape.Insert(axis, 1);
  return shape;
}

absl::Status ShareInput(KernelContext& context, absl::StatusOr<Shape> shape) {
  if (!shape.ok()) return shape.status();
  RETURN_IF_ERROR(shape->Validate());
  context.SetOutput(0, context.input(0).Reshaped(*std::move(shape)));
  return absl::OkStatus();
}

absl::Status Reshape(KernelContext& context) {
  return ShareInput(context, ReshapedShape(Operands(context)));
}

absl::Status ExpandDims(KernelContext& context) {
  return ShareInput(context, ExpandedShape(Operands(context)));
}

class SqueezeKernel final : public Kernel {
 public:
  explicit SqueezeKernel(const KernelSpec& spec)
      : axes_(spec.attrs.Ints("squeeze_dims")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    Shape shape = operands.shape(0);
    if (!shape.has_rank() || (axes_.empty() && !shape.IsFullyKnown()))
      return Shape::UnknownRank();
    Dims listed(shape.rank(), 0);
    for (const int64_t given : axes_) {
      ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, shape.rank()));
      if (!DimsAgree(shape[axis], 1)) {
        return InvalidArgument("axis ", axis, " of the shape ", shape,
                               " cannot be squeezed, as its size is not 1");
      }
      listed[axis] = 1;
    }
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (axes_.empty() ? shape[axis] == 1 : listed[axis] != 0)
        shape.Erase(axis);
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    return ShareInput(context, OutputShape(Operands(context)));
  }

 private:
  const std::vector<int64_t> axes_;
};

class EnsureShapeKernel final : public Kernel {
 public:
  explicit EnsureShapeKernel(const KernelSpec& spec)
      : wanted_(spec.attrs.ShapeOf("shape")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    absl::StatusOr<Shape> shape = MergeShapes(wanted_, operands.shape(0));
    if (shape.ok()) return shape;
    return InvalidArgument("the input must have the shape ", wanted_, ", not ",
                           operands.shape(0));
  }

  absl::Status Run(KernelContext& context) const override {
    return ShareInput(context, OutputShape(Operands(context)));
  }

 private:
  const Shape wanted_;
};

// If the element sizes differ, a last axis is added or removed.
class BitcastKernel final : public Kernel {
 public:
  explicit BitcastKernel(const KernelSpec& spec)
      : from_(spec.attrs.Type("T")), to_(spec.attrs.Type("type")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    for (const DType dtype : {from_, to_}) {
      if (!kNumberTypes.Contains(StorageType(dtype)))
        return UnsupportedDType(dtype);
    }
    const int from = DTypeSize(from_);
    const int to = DTypeSize(to_);
    Shape shape = operands.shape(0);
    if (!shape.has_rank() || from == to) return shape;
    if (from > to) {
      shape.Append(from / to);
      return shape;
    }
    if (shape.rank() == 0 || !DimsAgree(shape.back(), to / from))
      return InvalidArgument("to make ", to_, " of ", from_,
                             ", the last dimension must be ", to / from,
                             ", but the shape is ", shape);
    shape.Erase(shape.rank() - 1);
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    RETURN_IF_ERROR(shape.Validate());
    Tensor input = context.input(0);
    // A view may not be aligned for the wider type.
    if (reinterpret_cast<uintptr_t>(input.bytes()) % DTypeSize(to_) != 0) {
      ASSIGN_OR_RETURN(input, input.Copy(context.resources().allocator,
                                         context.resources().device_observer));
    }
    context.SetOutput(0, input.Reinterpreted(to_, shape));
    return absl::OkStatus();
  }

 private:
  const DType from_;
  const DType to_;
};

const OpRegistration kOps = {
    {.name = "EnsureShape",
     .signature = "(input: T) -> (output: T)",
     .attrs = "shape: shape; T: type",
     .shape = ShapeFromKernel<EnsureShapeKernel>,
     .cost = NoCost,
     .cpu = Construct<EnsureShapeKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kView},
    {.name = "Bitcast",
     .signature = "(input: T) -> (output: type)",
     .attrs = "T: type; type: type",
     .shape = ShapeFromKernel<BitcastKernel>,
     .cost = NoCost,
     .cpu = Construct<BitcastKernel>},
    {.name = "Shape",
     .signature = "(input: T) -> (output: out_type)",
     .attrs = "T: type; out_type: type = int32",
     .shape = ShapeKernel::OutputShapes,
     .cost = NoCost,
     .cpu = Construct<ShapeKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kReadsOnlyShape},
    {.name = "ShapeN",
     .signature = "(input: N * T) -> (output: N * out_type)",
     .attrs = "N: int >= 1; T: type; out_type: type = int32",
     .shape = ShapeKernel::OutputShapes,
     .cost = NoCost,
     .cpu = Construct<ShapeKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kReadsOnlyShape},
    {.name = "Size",
     .signature = "(input: T) -> (output: out_type)",
     .attrs = "T: type; out_type: type = int32",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = Construct<SizeKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kReadsOnlyShape},
    {.name = "Rank",
     .signature = "(input: T) -> (output: int32)",
     .attrs = "T: type",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<Rank>,
     .generic_over_objects = true,
     .traits = op_traits::kReadsOnlyShape},
    {.name = "Reshape",
     .signature = "(tensor: T, shape: Tshape) -> (output: T)",
     .attrs = "T: type; Tshape: type = int32",
     .shape = ShapeFrom<ReshapedShape>,
     .cost = NoCost,
     .cpu = FromFunction<Reshape>,
     .generic_over_objects = true,
     .traits = op_traits::kView | op_traits::kMovesElements},
    {.name = "ExpandDims",
     .signature = "(input: T, dim: Tdim) -> (output: T)",
     .attrs = "T: type; Tdim: type = int32",
     .shape = ShapeFrom<ExpandedShape>,
     .cost = NoCost,
     .cpu = FromFunction<ExpandDims>,
     .generic_over_objects = true,
     .traits = op_traits::kView | op_traits::kMovesElements},
    {.name = "Squeeze",
     .signature = "(input: T) -> (output: T)",
     .attrs = "T: type; squeeze_dims: list(int) >= 0 = []",
     .shape = ShapeFromKernel<SqueezeKernel>,
     .cost = NoCost,
     .cpu = Construct<SqueezeKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kView | op_traits::kMovesElements},
};

}  // namespace
}  // namespace stepscope
