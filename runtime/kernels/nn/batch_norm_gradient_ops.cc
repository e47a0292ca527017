// The gradients of batch normalisation.

#include <cmath>

#include "runtime/kernels/nn/channel_layout.h"
#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

// The statistics are those that the forward op normalised with.
enum Input { kDy, kX, kScale, kMean, kVariance };
enum Output { kDx, kDScale, kDOffset, kFirstUnused, kSecondUnused };

class BatchNormGradient final : public Kernel {
 public:
  explicit BatchNormGradient(const KernelSpec& spec)
      : rank_(static_cast<int>(spec.attrs.String("data_format").size())),
        channel_axis_(
            static_cast<int>(spec.attrs.String("data_format").find('C'))),
        training_(spec.attrs.Bool("is_training")),
        epsilon_(spec.attrs.Float("epsilon")) {}

  static absl::Status Shapes(const ShapeContext& context) {
    const BatchNormGradient kernel({context.attrs, context.constants});
    ASSIGN_OR_RETURN(context.outputs[kDx], kernel.Check(Operands(context)));
    for (const Output port : {kDScale, kDOffset})
      context.outputs[port] = {context.outputs[kDx][kernel.channel_axis_]};
    for (const Output port : {kFirstUnused, kSecondUnused})
      context.outputs[port] = {0};
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    const DType dtype = context.input(kX).dtype();
    if (ComputeType(dtype) != DType::kFloat32) return UnsupportedDType(dtype);
    if (context.input(kMean).dtype() != DType::kFloat32)
      return UnsupportedDType(context.input(kMean).dtype());
    ASSIGN_OR_RETURN(const Shape shape, Check(Operands(context)));
    const auto layout = ChannelLayout::Of(shape, channel_axis_);
    for (const Output port : {kFirstUnused, kSecondUnused})
      RETURN_IF_ERROR(SetZeroOutput(context, port, DType::kFloat32, {0}));
    const StepResources& resources = context.resources();
    ASSIGN_OR_RETURN(const Tensor x,
                     CastTo(DType::kFloat32, context.input(kX), resources));
    ASSIGN_OR_RETURN(const Tensor dy,
                     CastTo(DType::kFloat32, context.input(kDy), resources));
    ASSIGN_OR_RETURN(Tensor dx,
                     context.AllocateTemporary(DType::kFloat32, shape));
    RETURN_IF_ERROR(Compute(context, layout, x.data<float>(), dy.data<float>(),
                            dx.mutable_data<float>()));
    return SetOutputAs(context, kDx, dtype, dx);
  }

 private:
  // Returns the shape of x.
  absl::StatusOr<Shape> Check(const Operands& operands) const {
    ASSIGN_OR_RETURN(Shape x, WithRank(operands.shape(kX), rank_, "the input"));
    RETURN_IF_ERROR(CheckLikeOutput(operands.shape(kDy), x, "y_backprop"));
    for (const auto& [index, name] : {std::pair(kScale, "the scale"),
                                      {kMean, "the mean"},
                                      {kVariance, "the variance"}}) {
      RETURN_IF_ERROR(
          CheckChannelVector(operands.shape(index), x[channel_axis_], name));
    }
    return x;
  }

  // Also sets the gradients of the scale and the offset.
  absl::Status Compute(KernelContext& context, const ChannelLayout& layout,
                       const float* x, const float* dy, float* dx) const {
    const auto* mean = context.input(kMean).data<float>();
    ASSIGN_OR_RETURN(
        const Tensor sums,
        layout.Sum(context, [=](int64_t i, int64_t /*c*/) { return dy[i]; }));
    ASSIGN_OR_RETURN(Tensor moments,
                     layout.Sum(context, [=](int64_t i, int64_t c) {
                       return static_cast<double>(dy[i]) * (x[i] - mean[c]);
                     }));
    ASSIGN_OR_RETURN(
        Tensor coefficients,
        context.AllocateTemporary(DType::kFloat32, {3, layout.channels}));
    auto* gain = coefficients.mutable_data<float>();
    float* shift = gain + layout.channels;
    float* slope = shift + layout.channels;
    for (int64_t c = 0; c < layout.channels; ++c) {
      const double variance =
          context.input(kVariance).data<float>()[c] + epsilon_;
      double& moment = moments.mutable_data<double>()[c];
      gain[c] = context.input(kScale).data<float>()[c] / std::sqrt(variance);
      shift[c] = sums.data<double>()[c] / layout.count();
      slope[c] = moment / layout.count() / variance;
      if (layout.count() > 0) moment /= std::sqrt(variance);
    }
    if (training_) {
      // The statistics depend on x too.
      layout.ForEach(context.pool(), [=](int64_t i, int64_t c) {
        dx[i] = gain[c] * (dy[i] - shift[c] - (x[i] - mean[c]) * slope[c]);
      });
    } else {
      layout.ForEach(context.pool(),
                     [=](int64_t i, int64_t c) { dx[i] = gain[c] * dy[i]; });
    }
    for (const auto& [port, wide] :
         {std::pair<Output, const Tensor*>(kDScale, &moments),
          {kDOffset, &sums}}) {
      ASSIGN_OR_RETURN(
          Tensor * output,
          context.AllocateOutput(port, DType::kFloat32, {layout.channels}));
      std::ranges::copy(wide->values<double>(), output->mutable_data<float>());
    }
    return absl::OkStatus();
  }

  const int rank_;
  const int channel_axis_;
  const bool training_;
  const float epsilon_;
};

Cost GradientCost(const CostContext& context) {
  const int64_t each = context.attrs.Bool("is_training") ? 9 : 5;
  return {each * context.inputs[kX].shape.num_elements(), context.TotalBytes()};
}

constexpr OpDefinition GradientOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs) {
  return {name,         signature,
          attrs,        BatchNormGradient::Shapes,
          GradientCost, Construct<BatchNormGradient>};
}

#define GRADIENT_ATTRS \
  "T: type; epsilon: float = 0.0001; is_training: bool = true; "

const OpRegistration kOps = {
    GradientOp("FusedBatchNormGrad",
               "(y_backprop: T, x: T, scale: T, reserve_space_1: T, "
               "reserve_space_2: T) -> (x_backprop: T, scale_backprop: T, "
               "offset_backprop: T, reserve_space_3: T, reserve_space_4: T)",
               GRADIENT_ATTRS "data_format: {'NHWC', 'NCHW'} = 'NHWC'"),
    GradientOp("FusedBatchNormGradV2",
               "(y_backprop: T, x: T, scale: float32, reserve_space_1: U, "
               "reserve_space_2: U) -> (x_backprop: T, scale_backprop: U, "
               "offset_backprop: U, reserve_space_3: U, reserve_space_4: U)",
               GRADIENT_ATTRS
               "U: type; data_format: {'NHWC', 'NCHW'} = 'NHWC'"),
    GradientOp(
        "FusedBatchNormGradV3",
        "(y_backprop: T, x: T, scale: float32, reserve_space_1: U, "
        "reserve_space_2: U, reserve_space_3: U) -> (x_backprop: T, "
        "scale_backprop: U, offset_backprop: U, reserve_space_4: U, "
        "reserve_space_5: U)",
        GRADIENT_ATTRS
        "U: type; data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'"),
};

}  // namespace
}  // namespace stepscope
