#include "runtime/passes/fuse/read_channel_steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "runtime/ops/contraction.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

using PerChannel = std::vector<double>;

// A constant that broadcasts to one value for each channel.
std::optional<PerChannel> ReadPerChannel(const Tensor* constant, const Shape& x,
                                         int64_t channels) {
  if (constant == nullptr || constant->rank() > x.rank() ||
      (constant->num_elements() != 1 && constant->num_elements() != channels))
    return std::nullopt;
  PerChannel values;
  const absl::Status read =
      VisitDType(kFloatTypes, constant->dtype(), [&]<typename T>() {
        for (const T value : constant->values<T>())
          values.push_back(static_cast<double>(value));
        return absl::OkStatus();
      });
  if (!read.ok()) return std::nullopt;
  if (values.size() == 1) return PerChannel(channels, values[0]);

  // The channels may have been reshaped into several axes.
  for (int64_t back = 1, left = channels; left > 1; ++back) {
    const int64_t size = constant->shape().dims().end()[-back];
    if (size != x.dims().end()[-back]) return std::nullopt;
    left /= size;
  }
  return values;
}

// A constant that is exactly a vector over the channels.
std::optional<PerChannel> ReadVector(const Tensor* constant, int64_t channels) {
  if (constant == nullptr || constant->shape() != Shape{channels})
    return std::nullopt;
  return ReadPerChannel(constant, {channels}, channels);
}

PerChannel Negated(PerChannel values) {
  std::ranges::transform(values, values.begin(), std::negate<>());
  return values;
}

std::optional<ChannelSteps> OfBatchNorm(const StepGraph& graph,
                                        const StepNode& node,
                                        int64_t channels) {
  // The op computes in float32, and refuses float64 and other statistics.
  if (node.attrs.Bool("is_training") ||
      ComputeType(node.outputs[0].dtype) != DType::kFloat32 ||
      graph.TypeOf(node.inputs[1]).dtype != DType::kFloat32)
    return std::nullopt;
  std::array<PerChannel, 4> parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::optional<PerChannel> values =
        ReadVector(graph.ConstantOf(node.inputs[i + 1]), channels);
    if (!values) return std::nullopt;
    parameters[i] = *std::move(values);
  }
  const auto& [gamma, beta, mean, variance] = parameters;
  const float epsilon = node.attrs.Float("epsilon");
  PerChannel factors(channels);
  for (int64_t c = 0; c < channels; ++c)
    factors[c] = static_cast<float>(gamma[c]) /
                 std::sqrt(static_cast<float>(variance[c]) + epsilon);
  ChannelSteps steps = {"+", Negated(mean)};
  steps.Append({"*", factors});
  steps.Append({"+", beta});
  steps.unrounded_steps = 0b011;
  return steps;
}

}  // namespace

void ChannelSteps::Append(const ChannelSteps& more) {
  unrounded_steps |= more.unrounded_steps << steps.size();
  steps += more.steps;
  operands.insert(operands.end(), more.operands.begin(), more.operands.end());
}

Tensor ChannelSteps::OperandsAs(DType sum_type) const {
  if (sum_type == DType::kFloat64) return Tensor::Vector(operands);
  return Tensor::Vector(std::vector<float>(operands.begin(), operands.end()));
}

std::optional<ChannelSteps> ReadChannelSteps(const StepGraph& graph,
                                             const StepNode& node, Endpoint x,
                                             int64_t channels) {
  if (node.inputs.size() < 2) return std::nullopt;
  const Shape& shape = graph.TypeOf(x).shape;
  const int rank = shape.rank();
  const bool has_channels_last = rank > 0 && shape.back() == channels;
  const bool x_is_first = node.inputs[0] == x;
  const Tensor* other = graph.ConstantOf(node.inputs[x_is_first ? 1 : 0]);

  if (node.Has(op_traits::kBatchNorm)) {
    const bool applies = x_is_first && has_channels_last && rank == 4 &&
                         node.attrs.String("data_format") == "NHWC";
    return applies ? OfBatchNorm(graph, node, channels) : std::nullopt;
  }
  const bool is_bias =
      node.Is(op_names::kBiasAdd) && x_is_first && has_channels_last &&
      (rank == 2 || node.attrs.String("data_format") == "NHWC");
  const std::optional<PerChannel> values =
      is_bias ? ReadVector(other, channels)
              : ReadPerChannel(other, shape, channels);
  if (!values) return std::nullopt;

  if (is_bias || node.Has(op_traits::kAddition))
    return ChannelSteps{"+", *values};
  if (node.Has(op_traits::kSubtraction) && x_is_first)
    return ChannelSteps{"+", Negated(*values)};
  if (node.Has(op_traits::kMultiplication)) return ChannelSteps{"*", *values};
  if (node.Has(op_traits::kDivision) && x_is_first)
    return ChannelSteps{"/", *values};
  return std::nullopt;
}

}  // namespace stepscope
