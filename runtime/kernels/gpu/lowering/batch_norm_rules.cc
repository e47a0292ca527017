// Batch normalisation and its gradient. The saved statistics are the CPU's, a
// mean and a variance.

#include <algorithm>

#include "runtime/kernels/gpu/lowering/symbolic.h"

namespace stepscope {
namespace {

// Where the channels are in the node's images.
class Channels {
 public:
  Channels(RuleContext& node, const Shape& images) : node_(node) {
    const auto axis =
        static_cast<int>(node.attrs().String("data_format").find('C'));
    column_rank_ = images.rank() - axis;
    vector_ = {images[axis]};
    for (int other = 0; other < images.rank(); ++other) {
      if (other != axis) other_axes_.push_back(other);
    }
    values_each_ = static_cast<double>(images.Product(0, axis) *
                                       images.Product(axis + 1, images.rank()));
  }

  double values_each() const { return values_each_; }

  // Lets a vector broadcast over the images.
  Symbolic Column(Symbolic vector) const {
    return vector.AsColumn(column_rank_);
  }

  absl::StatusOr<Symbolic> Vector(int input) const {
    RETURN_IF_ERROR(
        MergeShapes(node_.InputType(input).shape, vector_).status());
    return WideInputOf(node_, input);
  }

  Symbolic Sums(Symbolic images) const {
    return images.Reduced(ScalarOp::kAdd, other_axes_).Reshaped(vector_);
  }

  Symbolic InverseDeviation(Symbolic variance) const {
    return 1 / sqrt(variance + node_.attrs().Float("epsilon"));
  }

 private:
  RuleContext& node_;
  int column_rank_;
  Shape vector_;
  Dims other_axes_;
  double values_each_;
};

absl::Status BatchNorm(RuleContext& node) {
  enum { kX, kScale, kOffset, kMean, kVariance };
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, kX));
  const Channels channels(node, x.shape());
  ASSIGN_OR_RETURN(const Symbolic scale, channels.Vector(kScale));
  ASSIGN_OR_RETURN(const Symbolic offset, channels.Vector(kOffset));
  const bool is_training = node.attrs().Bool("is_training");
  const float new_share = node.attrs().Float("exponential_avg_factor");
  // The old statistics may be empty if nothing is kept of them.
  Symbolic running_mean;
  Symbolic running_variance;
  if (!is_training || new_share != 1) {
    ASSIGN_OR_RETURN(running_mean, channels.Vector(kMean));
    ASSIGN_OR_RETURN(running_variance, channels.Vector(kVariance));
  }
  const double count = channels.values_each();
  const Symbolic mean = is_training ? channels.Sums(x) / count : running_mean;
  const Symbolic centred = x - channels.Column(mean);
  const Symbolic variance =
      is_training ? channels.Sums(centred * centred) / count : running_variance;
  if (is_training) {
    const auto blend = [&](Symbolic batch, Symbolic old) {
      return new_share == 1 ? batch : new_share * batch + (1 - new_share) * old;
    };
    running_mean = blend(mean, running_mean);
    running_variance =
        blend(variance * (count / std::max(count - 1, 1.0)), running_variance);
  }
  int port = 1;
  for (const Symbolic& statistic :
       {running_mean, running_variance, mean, variance})
    node.SetOutput(port++, statistic.id());
  if (port < std::ssize(node.op().schema.outputs))
    node.SetOutput(port, node.builder().Literal(0, DType::kFloat32));
  const Symbolic gain = scale * channels.InverseDeviation(variance);
  return SetResult(node,
                   centred * channels.Column(gain) + channels.Column(offset));
}

absl::Status BatchNormGradient(RuleContext& node) {
  enum { kDy, kX, kScale, kMean, kVariance };
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, kX));
  ASSIGN_OR_RETURN(Symbolic dy, WideInputOf(node, kDy));
  RETURN_IF_ERROR(MergeShapes(x.shape(), dy.shape()).status());
  const Channels channels(node, x.shape());
  ASSIGN_OR_RETURN(const Symbolic scale, channels.Vector(kScale));
  ASSIGN_OR_RETURN(const Symbolic mean, channels.Vector(kMean));
  ASSIGN_OR_RETURN(const Symbolic variance, channels.Vector(kVariance));
  const Symbolic inverse = channels.InverseDeviation(variance);
  const Symbolic normal =
      (x - channels.Column(mean)) * channels.Column(inverse);
  const Symbolic dscale = channels.Sums(normal * dy);
  const Symbolic doffset = channels.Sums(dy);
  node.SetOutput(1, dscale.id());
  node.SetOutput(2, doffset.id());
  for (const int unused : {3, 4})
    node.SetHostOutput(unused, Tensor::Vector<float>({}));
  // Outside training, the statistics do not depend on x.
  if (node.attrs().Bool("is_training"))
    dy -= (normal * channels.Column(dscale) + channels.Column(doffset)) *
          (1 / channels.values_each());
  return SetResult(node, dy * channels.Column(scale * inverse));
}

const RuleRegistration kRules = {
    {"FusedBatchNorm", BatchNorm},
    {"FusedBatchNormV2", BatchNorm},
    {"FusedBatchNormV3", BatchNorm},
    {"FusedBatchNormGrad", BatchNormGradient},
    {"FusedBatchNormGradV2", BatchNormGradient},
    {"FusedBatchNormGradV3", BatchNormGradient},
};

}  // namespace
}  // namespace stepscope
