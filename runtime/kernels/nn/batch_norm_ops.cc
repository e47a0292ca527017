// Batch normalisation, for inference and for training.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/nn/channel_layout.h"
#include "runtime/kernels/nn/precision.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

enum Input { kX, kScale, kOffset, kMean, kVariance };
enum Output {
  kY,
  kRunningMean,
  kRunningVariance,
  kSavedMean,
  kSavedVariance,
  kReserved
};

struct Mode {
  explicit Mode(const Attrs& attrs)
      : rank(static_cast<int>(attrs.String("data_format").size())),
        channel_axis(static_cast<int>(attrs.String("data_format").find('C'))),
        training(attrs.Bool("is_training")),
        epsilon(attrs.Float("epsilon")),
        new_share(attrs.Float("exponential_avg_factor")) {}

  // Whether the mean and the variance inputs are read. If not, they may be
  // empty.
  bool reads_statistics() const { return !training || new_share != 1; }

  // Checks the shapes of the five inputs, and returns that of the first.
  template <typename ShapeOfInput>
  absl::StatusOr<Shape> Check(const ShapeOfInput& shape_of) const {
    ASSIGN_OR_RETURN(Shape x, WithRank(shape_of(kX), rank, "the input"));
    for (const auto& [index, name] : {std::pair(kScale, "the scale"),
                                      {kOffset, "the offset"},
                                      {kMean, "the mean"},
                                      {kVariance, "the variance"}}) {
      const bool is_read = index < kMean || reads_statistics();
      RETURN_IF_ERROR(CheckChannelVector(
          shape_of(index), is_read ? x[channel_axis] : kUnknownDim, name));
    }
    return x;
  }

  int rank;
  int channel_axis;
  bool training;
  float epsilon;
  // The batch's share in the running statistics.
  float new_share;
};

class BatchNorm final : public Kernel {
 public:
  explicit BatchNorm(const KernelSpec& spec) : mode_(spec.attrs) {}

  absl::Status Run(KernelContext& context) const override {
    const DType dtype = context.input(kX).dtype();
    if (ComputeType(dtype) != DType::kFloat32) return UnsupportedDType(dtype);
    if (context.input(kScale).dtype() != DType::kFloat32)
      return UnsupportedDType(context.input(kScale).dtype());
    ASSIGN_OR_RETURN(const Shape shape, mode_.Check([&](int index) {
      return context.input(index).shape();
    }));
    const auto layout = ChannelLayout::Of(shape, mode_.channel_axis);
    ASSIGN_OR_RETURN(const Tensor x, CastTo(DType::kFloat32, context.input(kX),
                                            context.resources()));

    Tensor mean = context.input(kMean);
    Tensor variance = context.input(kVariance);
    if (mode_.training) {
      RETURN_IF_ERROR(Train(context, x, layout, mean, variance));
    } else {
      if (x.num_elements() == 0) {
        // As in TensorFlow, an empty batch has no statistics even here.
        ASSIGN_OR_RETURN(
            mean, context.AllocateTemporary(DType::kFloat32, mean.shape()));
        std::ranges::fill(mean.mutable_values<float>(), NAN);
        variance = mean;
      }
      context.SetOutput(kRunningMean, mean);
      context.SetOutput(kRunningVariance, variance);
    }
    context.SetOutput(kSavedMean, mean);
    context.SetOutput(kSavedVariance, variance);
    if (context.num_outputs() > kReserved) {
      ASSIGN_OR_RETURN(Tensor * reserved,
                       context.AllocateOutput(kReserved, DType::kFloat32, {}));
      *reserved->mutable_data<float>() = 0;
    }

    ASSIGN_OR_RETURN(Tensor factors, context.AllocateTemporary(
                                         DType::kFloat32, {layout.channels}));
    for (int64_t c = 0; c < layout.channels; ++c) {
      factors.mutable_data<float>()[c] =
          context.input(kScale).data<float>()[c] /
          std::sqrt(variance.data<float>()[c] + mode_.epsilon);
    }
    ASSIGN_OR_RETURN(Tensor y,
                     context.AllocateTemporary(DType::kFloat32, shape));
    const auto normalise =
        [in = x.data<float>(), out = y.mutable_data<float>(),
         means = mean.data<float>(), scales = factors.data<float>(),
         offsets = context.input(kOffset).data<float>()](int64_t i, int64_t c) {
          out[i] = (in[i] - means[c]) * scales[c] + offsets[c];
        };
    layout.ForEach(context.pool(), normalise);
    return SetOutputAs(context, kY, dtype, y);
  }

 private:
  // Replaces `mean` and `variance` by the batch's, and sets the running ones.
  absl::Status Train(KernelContext& context, const Tensor& x,
                     const ChannelLayout& layout, Tensor& mean,
                     Tensor& variance) const {
    const double count = layout.count();
    const auto* values = x.data<float>();
    ASSIGN_OR_RETURN(Tensor sums,
                     layout.Sum(context, [=](int64_t i, int64_t /*c*/) {
                       return values[i];
                     }));
    for (double& sum : sums.mutable_values<double>()) sum /= count;
    const auto* means = sums.data<double>();
    ASSIGN_OR_RETURN(const Tensor squares,
                     layout.Sum(context, [=](int64_t i, int64_t c) {
                       return (values[i] - means[c]) * (values[i] - means[c]);
                     }));

    const Shape vector = {layout.channels};
    ASSIGN_OR_RETURN(mean, context.AllocateTemporary(DType::kFloat32, vector));
    ASSIGN_OR_RETURN(variance,
                     context.AllocateTemporary(DType::kFloat32, vector));
    ASSIGN_OR_RETURN(
        Tensor * running_mean,
        context.AllocateOutput(kRunningMean, DType::kFloat32, vector));
    ASSIGN_OR_RETURN(
        Tensor * running_variance,
        context.AllocateOutput(kRunningVariance, DType::kFloat32, vector));
    const auto blend = [&](double batch, Input old, int64_t c) {
      if (!mode_.reads_statistics()) return static_cast<float>(batch);
      return static_cast<float>(mode_.new_share * batch +
                                (1 - mode_.new_share) *
                                    context.input(old).data<float>()[c]);
    };
    for (int64_t c = 0; c < layout.channels; ++c) {
      const double biased = squares.data<double>()[c] / count;
      mean.mutable_data<float>()[c] = static_cast<float>(means[c]);
      variance.mutable_data<float>()[c] = static_cast<float>(biased);
      running_mean->mutable_data<float>()[c] = blend(means[c], kMean, c);
      // The running variance has Bessel's correction.
      running_variance->mutable_data<float>()[c] =
          blend(biased * count / std::max(count - 1, 1.0), kVariance, c);
    }
    return absl::OkStatus();
  }

  const Mode mode_;
};

absl::Status BatchNormShape(const ShapeContext& context) {
  const Mode mode(context.attrs);
  ASSIGN_OR_RETURN(context.outputs[kY], mode.Check([&](int index) {
    return context.inputs[index];
  }));
  for (int port = kRunningMean; port <= kSavedVariance; ++port)
    context.outputs[port] = {context.outputs[kY][mode.channel_axis]};
  return absl::OkStatus();
}

// Each element is centred, scaled and shifted. Training first takes one more
// operation for the mean, and three for the variance.
Cost BatchNormCost(const CostContext& context) {
  return context.attrs.Bool("is_training") ? FlopsPerOutput<7>(context)
                                           : FlopsPerOutput<3>(context);
}

#define BATCH_NORM_ATTRS                                                  \
  "T: type; epsilon: float = 0.0001; exponential_avg_factor: float = 1; " \
  "is_training: bool = true; "
#define MIXED_SIGNATURE                                                      \
  "(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T, batch_mean: " \
  "U, batch_variance: U, reserve_space_1: U, reserve_space_2: U"

constexpr OpDefinition BatchNormOp(std::string_view name,
                                   std::string_view signature,
                                   std::string_view attrs) {
  return OpDefinition{name,           signature,     attrs,
                      BatchNormShape, BatchNormCost, Construct<BatchNorm>}
      .With(op_traits::kBatchNorm | op_traits::kImageOp);
}

const OpRegistration kOps = {
    BatchNormOp("FusedBatchNorm",
                "(x: T, scale: T, offset: T, mean: T, variance: T) -> (y: T, "
                "batch_mean: T, batch_variance: T, reserve_space_1: T, "
                "reserve_space_2: T)",
                BATCH_NORM_ATTRS "data_format: {'NHWC', 'NCHW'} = 'NHWC'"),
    BatchNormOp("FusedBatchNormV2", MIXED_SIGNATURE ")",
                BATCH_NORM_ATTRS
                "U: type; data_format: {'NHWC', 'NCHW'} = 'NHWC'"),
    BatchNormOp(
        "FusedBatchNormV3", MIXED_SIGNATURE ", reserve_space_3: U)",
        BATCH_NORM_ATTRS
        "U: type; data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'"),
};

}  // namespace
}  // namespace stepscope
