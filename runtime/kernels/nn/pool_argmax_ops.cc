// Maximum pooling that also says where each maximum was, and its gradient.

#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/pooling.h"
#include "runtime/kernels/nn/pooling_loops.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

enum Input { kImage, kGradient, kArgmax };

class WithArgmax : public Kernel {
 public:
  WithArgmax(const Pooling& pooling, const Attrs& attrs)
      : pooling_(pooling),
        index_type_(attrs.Type("Targmax")),
        counts_batch_(attrs.Bool("include_batch_in_index")) {}

 protected:
  absl::Status CheckTypes(DType dtype) const {
    if (!kRealTypes.Contains(dtype)) return UnsupportedDType(dtype);
    if (!kIndexTypes.Contains(index_type_))
      return UnsupportedDType(index_type_);
    return absl::OkStatus();
  }

  const Pooling pooling_;
  const DType index_type_;
  // Whether a position counts from the first image, not from its own.
  const bool counts_batch_;
};

class Forward final : public WithArgmax {
 public:
  using WithArgmax::WithArgmax;

  absl::Status Run(KernelContext& context) const override {
    const Tensor& given = context.input(kImage);
    RETURN_IF_ERROR(CheckTypes(given.dtype()));
    ASSIGN_OR_RETURN(const Geometry geometry,
                     pooling_.Over(given.shape(), Operands(context)));
    if (given.num_elements() == 0)
      return InvalidArgument("the input is empty: its shape is ",
                             given.shape());
    const Shape shape = pooling_.window().Join(geometry.output);
    ASSIGN_OR_RETURN(const Tensor image, CastTo(ComputeType(given.dtype()),
                                                given, context.resources()));
    ASSIGN_OR_RETURN(Tensor maxima,
                     context.AllocateTemporary(image.dtype(), shape));
    ASSIGN_OR_RETURN(Tensor positions,
                     context.AllocateTemporary(DType::kInt64, shape));
    if (maxima.num_elements() > 0) {
      RETURN_IF_ERROR(PoolingLoops(pooling_.window(), geometry, context.pool())
                          .ArgMax(image, maxima, positions));
    }
    if (!counts_batch_) {
      const int64_t image_size = image.shape().Product(1, 4);
      for (int64_t& position : positions.mutable_values<int64_t>())
        position %= image_size;
    }
    RETURN_IF_ERROR(SetOutputAs(context, 0, given.dtype(), maxima));
    return SetOutputAs(context, 1, index_type_, positions);
  }
};

absl::StatusOr<Geometry> GradientGeometry(const Pooling& pooling,
                                          const Operands& operands) {
  ASSIGN_OR_RETURN(const Geometry geometry,
                   pooling.Over(operands.shape(kImage), operands));
  const Shape pooled = pooling.window().Join(geometry.output);
  RETURN_IF_ERROR(CheckLikeOutput(operands.shape(kGradient), pooled, "grad"));
  RETURN_IF_ERROR(CheckLikeOutput(operands.shape(kArgmax), pooled, "argmax"));
  return geometry;
}

class Backward final : public WithArgmax {
 public:
  using WithArgmax::WithArgmax;

  absl::Status Run(KernelContext& context) const override {
    const Tensor& given = context.input(kGradient);
    const DType dtype = given.dtype();
    RETURN_IF_ERROR(CheckTypes(dtype));
    ASSIGN_OR_RETURN(const Geometry geometry,
                     GradientGeometry(pooling_, Operands(context)));
    const Shape& shape = context.input(kImage).shape();
    if (given.num_elements() == 0)
      return SetZeroOutput(context, 0, dtype, shape);
    ASSIGN_OR_RETURN(const Tensor positions, PositionsInBatch(context));
    ASSIGN_OR_RETURN(const Tensor gradient,
                     CastTo(ComputeType(dtype), given, context.resources()));
    ASSIGN_OR_RETURN(Tensor result,
                     context.AllocateTemporary(gradient.dtype(), shape));
    RETURN_IF_ERROR(PoolingLoops(pooling_.window(), geometry, context.pool())
                        .Scatter(gradient, positions, result));
    return SetOutputAs(context, 0, dtype, result);
  }

 private:
  absl::StatusOr<Tensor> PositionsInBatch(const KernelContext& context) const {
    const Shape& shape = context.input(kArgmax).shape();
    ASSIGN_OR_RETURN(const Integers argmax,
                     Operands(context).Elements(kArgmax));
    ASSIGN_OR_RETURN(Tensor positions,
                     context.AllocateTemporary(DType::kInt64, shape));
    const int64_t image_size = context.input(kImage).shape().Product(1, 4);
    const int64_t each = shape.Product(1, 4);
    for (int64_t image = 0; image < shape[0]; ++image) {
      const int64_t start = image * image_size;
      const int64_t least = counts_batch_ ? start : 0;
      for (int64_t i = image * each; i < (image + 1) * each; ++i) {
        const int64_t position = argmax[i];
        if (position < least || position >= least + image_size) {
          return InvalidArgument("argmax holds ", position, ", but image ",
                                 image, " spans [", least, ", ",
                                 least + image_size, ")");
        }
        positions.mutable_data<int64_t>()[i] = position - least + start;
      }
    }
    return positions;
  }
};

absl::Status ForwardShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(context.attrs));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   pooling.Over(context.inputs[kImage], Operands(context)));
  for (Shape& output : context.outputs)
    output = pooling.window().Join(geometry.output);
  return absl::OkStatus();
}

absl::Status BackwardShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(context.attrs));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   GradientGeometry(pooling, Operands(context)));
  context.outputs[0] = pooling.window().Join(geometry.input);
  return absl::OkStatus();
}

Cost ForwardCost(const CostContext& context) {
  return PoolingCost(context, context.inputs[kImage].shape,
                     context.outputs[0].shape);
}

// Of the image it reads only the shape.
Cost BackwardCost(const CostContext& context) {
  return {context.inputs[kGradient].shape.num_elements(),
          context.TotalBytes() - context.inputs[kImage].num_bytes()};
}

#define ARGMAX_ATTRS                                          \
  "T: type; ksize: list(int) >= 4; strides: list(int) >= 4; " \
  "padding: {'SAME', 'VALID'}; include_batch_in_index: bool = false; "

const OpRegistration kOps = {
    {.name = "MaxPoolWithArgmax",
     .signature = "(input: T) -> (output: T, argmax: Targmax)",
     .attrs = ARGMAX_ATTRS "Targmax: type = int64",
     .shape = ForwardShapes,
     .cost = ForwardCost,
     .cpu = FromPooling<Forward>},
    {.name = "MaxPoolGradWithArgmax",
     .signature = "(input: T, grad: T, argmax: Targmax) -> (output: T)",
     .attrs = ARGMAX_ATTRS "Targmax: type",
     .shape = BackwardShape,
     .cost = BackwardCost,
     .cpu = FromPooling<Backward>},
};

}  // namespace
}  // namespace stepscope
