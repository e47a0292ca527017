// The gradients of maximum and average pooling.

#include <atomic>
#include <limits>

#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/pooling.h"
#include "runtime/kernels/nn/pooling_loops.h"
#include "runtime/kernels/nn/pooling_primitives.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

// The gradient of an average takes the image's sizes, and no pooled tensor.
constexpr int kImage = 0;
constexpr int kPooled = 1;
template <Reduction kReduction>
constexpr int kGradient = kReduction == Reduction::kMax ? 2 : 1;

template <Reduction kReduction>
absl::StatusOr<Geometry> CheckedGeometry(const Pooling& pooling,
                                         const Operands& operands) {
  Shape image = operands.shape(kImage);
  if (kReduction == Reduction::kAverage) {
    ASSIGN_OR_RETURN(image,
                     SizesInput(operands, kImage, pooling.window().rank(),
                                "orig_input_shape"));
  }
  ASSIGN_OR_RETURN(const Geometry geometry, pooling.Over(image, operands));
  const Shape pooled = pooling.window().Join(geometry.output);
  if (kReduction == Reduction::kMax) {
    RETURN_IF_ERROR(
        CheckLikeOutput(operands.shape(kPooled), pooled, "orig_output"));
  }
  RETURN_IF_ERROR(
      CheckLikeOutput(operands.shape(kGradient<kReduction>), pooled, "grad"));
  return geometry;
}

// Whether there is no NaN, and nothing that oneDNN would take for padding.
bool AllAboveLowest(const Tensor& floats, IntraOpPool& pool) {
  std::atomic<bool> all = true;
  pool.ParallelFor(floats.num_elements(), 0.5, [&](int64_t begin, int64_t end) {
    const auto* values = floats.data<float>();
    int above = 1;
    for (int64_t i = begin; i < end; ++i)
      above &= values[i] > std::numeric_limits<float>::lowest() ? 1 : 0;
    if (above == 0) all = false;
  });
  return all;
}

template <Reduction kReduction>
class PoolGradient final : public Kernel {
 public:
  PoolGradient(const Pooling& pooling, const Attrs& /*attrs*/)
      : pooling_(pooling), primitives_(kReduction, pooling.window()) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& given = context.input(kGradient<kReduction>);
    const DType dtype = given.dtype();
    if (!kRealTypes.Contains(dtype)) return UnsupportedDType(dtype);
    ASSIGN_OR_RETURN(const Geometry geometry,
                     CheckedGeometry<kReduction>(pooling_, Operands(context)));
    const Shape shape = pooling_.window().Join(geometry.input);
    if (given.num_elements() == 0)
      return SetZeroOutput(context, 0, dtype, shape);
    ASSIGN_OR_RETURN(const Tensor gradient,
                     CastTo(ComputeType(dtype), given, context.resources()));
    ASSIGN_OR_RETURN(Tensor result,
                     context.AllocateTemporary(gradient.dtype(), shape));
    RETURN_IF_ERROR(kReduction == Reduction::kMax
                        ? OfMax(context, geometry, gradient, result)
                        : OfAverage(context, geometry, gradient, result));
    return SetOutputAs(context, 0, dtype, result);
  }

 private:
  absl::Status OfAverage(const KernelContext& context, const Geometry& geometry,
                         const Tensor& gradient, Tensor& result) const {
    if (gradient.dtype() == DType::kFloat32) {
      return primitives_.Backward(geometry, Tensor(), gradient, result,
                                  context.resources());
    }
    return PoolingLoops(pooling_.window(), geometry, context.pool())
        .AverageGradient(gradient, result);
  }

  absl::Status OfMax(const KernelContext& context, const Geometry& geometry,
                     const Tensor& gradient, Tensor& result) const {
    const StepResources& resources = context.resources();
    const DType dtype = gradient.dtype();
    ASSIGN_OR_RETURN(const Tensor image,
                     CastTo(dtype, context.input(kImage), resources));
    const PoolingLoops loops(pooling_.window(), geometry, resources.pool);
    // TensorFlow's rule for ties differs between two and three dimensions.
    if (image.rank() == 5) {
      if (dtype != DType::kFloat32) return UnsupportedDType(dtype);
      ASSIGN_OR_RETURN(const Tensor pooled,
                       CastTo(dtype, context.input(kPooled), resources));
      loops.SpreadToMaxima(image, pooled, gradient, result);
      return absl::OkStatus();
    }
    if (dtype == DType::kFloat32 && AllAboveLowest(image, resources.pool))
      return primitives_.Backward(geometry, image, gradient, result, resources);
    ASSIGN_OR_RETURN(Tensor maxima,
                     context.AllocateTemporary(dtype, gradient.shape()));
    ASSIGN_OR_RETURN(Tensor positions, context.AllocateTemporary(
                                           DType::kInt64, gradient.shape()));
    RETURN_IF_ERROR(loops.ArgMax(image, maxima, positions));
    return loops.Scatter(gradient, positions, result);
  }

  const Pooling pooling_;
  const PoolingPrimitives primitives_;
};

template <Reduction kReduction>
absl::Status GradientShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(context.attrs));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   CheckedGeometry<kReduction>(pooling, Operands(context)));
  context.outputs[0] = pooling.window().Join(geometry.input);
  return absl::OkStatus();
}

template <Reduction kReduction>
Cost GradientCost(const CostContext& context) {
  return PoolingCost(context, context.outputs[0].shape,
                     context.inputs[kGradient<kReduction>].shape);
}

template <Reduction kReduction>
constexpr OpDefinition GradientOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs) {
  return {name,
          signature,
          attrs,
          GradientShape<kReduction>,
          GradientCost<kReduction>,
          FromPooling<PoolGradient<kReduction>>};
}

constexpr std::string_view kAverageSignature =
    "(orig_input_shape: int32, grad: T) -> (output: T)";

const OpRegistration kOps = {
    GradientOp<Reduction::kAverage>("AvgPoolGrad", kAverageSignature,
                                    STEPSCOPE_POOL_2D_ATTRS
                                    "padding: {'SAME', 'VALID'}; T: type"),
    GradientOp<Reduction::kAverage>("AvgPool3DGrad", kAverageSignature,
                                    STEPSCOPE_POOL_3D_ATTRS "T: type"),
    GradientOp<Reduction::kMax>(
        "MaxPoolGrad",
        "(orig_input: T, orig_output: T, grad: T) -> (output: T)",
        STEPSCOPE_POOL_2D_ATTRS STEPSCOPE_EXPLICIT_PADDING_ATTRS
        "T: type = float32"),
    GradientOp<Reduction::kMax>(
        "MaxPoolGradV2",
        "(orig_input: T, orig_output: T, grad: T, ksize: int32, "
        "strides: int32) -> (output: T)",
        "padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC'; "
        "T: type = float32"),
    GradientOp<Reduction::kMax>(
        "MaxPool3DGrad",
        "(orig_input: TInput, orig_output: TInput, grad: T) -> (output: T)",
        STEPSCOPE_POOL_3D_ATTRS "T: type = float32; TInput: type = float32"),
};

}  // namespace
}  // namespace stepscope
