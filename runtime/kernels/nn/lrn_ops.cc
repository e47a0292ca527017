// Local response normalisation and its gradient: each element is divided by
// (bias + alpha * the sum of the squares of nearby channels) ^ beta.

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

// Of the gradient op. The forward one has the image alone.
enum Input { kGradient, kImage, kNormalised, kNumInputs };

constexpr double kPowerCycles = 10;

// The channels in a window, at most.
int64_t WindowSize(int64_t radius, int64_t channels) {
  return std::min(2 * std::min(radius, channels) + 1, channels);
}

// Both ops, which work on each pixel by itself.
class LocalResponse final : public Kernel {
 public:
  explicit LocalResponse(const KernelSpec& spec)
      : radius_(spec.attrs.Int("depth_radius")),
        bias_(spec.attrs.Float("bias")),
        alpha_(spec.attrs.Float("alpha")),
        exponent_(-spec.attrs.Float("beta")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    if (radius_ < 0 || radius_ >= INT32_MAX) {
      return InvalidArgument("depth_radius must be in [0, 2^31 - 1), not ",
                             radius_);
    }
    if (operands.size() == 1)
      return WithRank(operands.shape(0), 4, "the input");
    ASSIGN_OR_RETURN(Shape shape,
                     WithRank(operands.shape(kImage), 4, "input_image"));
    RETURN_IF_ERROR(
        CheckLikeOutput(operands.shape(kGradient), shape, "input_grads"));
    RETURN_IF_ERROR(
        CheckLikeOutput(operands.shape(kNormalised), shape, "output_image"));
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const DType dtype = context.input(0).dtype();
    if (ComputeType(dtype) != DType::kFloat32) return UnsupportedDType(dtype);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    if (shape.num_elements() == 0)
      return SetZeroOutput(context, 0, dtype, shape);
    std::array<Tensor, kNumInputs> inputs;
    for (int i = 0; i < context.num_inputs(); ++i) {
      ASSIGN_OR_RETURN(inputs[i], CastTo(DType::kFloat32, context.input(i),
                                         context.resources()));
    }
    const bool is_gradient = context.num_inputs() > 1;
    ASSIGN_OR_RETURN(Tensor result,
                     context.AllocateTemporary(DType::kFloat32, shape));
    ASSIGN_OR_RETURN(Tensor scratch,
                     context.AllocateTemporary(DType::kFloat32,
                                               is_gradient ? shape : Shape{0}));
    const int64_t channels = shape[3];
    context.pool().ParallelFor(
        shape.Product(0, 3),
        (kPowerCycles + WindowSize(radius_, channels)) * channels,
        [&](int64_t begin, int64_t end) {
          for (int64_t at = begin * channels; at < end * channels;
               at += channels) {
            const auto pixel = [&](int i) {
              return inputs[i].data<float>() + at;
            };
            float* out = result.mutable_data<float>() + at;
            if (is_gradient) {
              Backward(pixel(kImage), pixel(kNormalised), pixel(kGradient),
                       channels, scratch.mutable_data<float>() + at, out);
            } else {
              Forward(pixel(0), channels, out);
            }
          }
        });
    return SetOutputAs(context, 0, dtype, result);
  }

 private:
  // Calls `visit(channel, neighbour)` for each pair within the radius.
  template <typename Visit>
  void ForEachPair(int64_t channels, const Visit& visit) const {
    const int64_t radius = std::min(radius_, channels - 1);
    for (int64_t offset = -radius; offset <= radius; ++offset) {
      const int64_t end = std::min(channels, channels - offset);
      for (int64_t c = std::max<int64_t>(0, -offset); c < end; ++c)
        visit(c, c + offset);
    }
  }

  // What is raised to the power.
  void Bases(const float* x, int64_t channels, float* bases) const {
    std::fill_n(bases, channels, 0);
    ForEachPair(channels, [=](int64_t c, int64_t near) {
      bases[c] += x[near] * x[near];
    });
    for (int64_t c = 0; c < channels; ++c) bases[c] = bias_ + alpha_ * bases[c];
  }

  // The default power and AlexNet's need only square roots.
  void Raise(float* bases, int64_t channels) const {
    if (exponent_ == -0.5F) {
      for (int64_t c = 0; c < channels; ++c) bases[c] = 1 / std::sqrt(bases[c]);
    } else if (exponent_ == -0.75F) {
      for (int64_t c = 0; c < channels; ++c) {
        const float root = std::sqrt(bases[c]);
        bases[c] = 1 / (root * std::sqrt(root));
      }
    } else {
      power_(bases, &exponent_, bases, channels);
    }
  }

  void Forward(const float* x, int64_t channels, float* y) const {
    Bases(x, channels, y);
    Raise(y, channels);
    for (int64_t c = 0; c < channels; ++c) y[c] *= x[c];
  }

  void Backward(const float* x, const float* y, const float* dy,
                int64_t channels, float* pull, float* dx) const {
    Bases(x, channels, dx);
    const float factor = 2 * alpha_ * exponent_;
    for (int64_t c = 0; c < channels; ++c)
      pull[c] = factor * dy[c] * y[c] / dx[c];
    Raise(dx, channels);
    for (int64_t c = 0; c < channels; ++c) dx[c] *= dy[c];
    ForEachPair(channels,
                [=](int64_t c, int64_t near) { dx[c] += x[c] * pull[near]; });
  }

  const int64_t radius_;
  const float bias_;
  const float alpha_;
  const float exponent_;
  const BinaryLoop power_ = BestFloatBinaryLoops().pow.vector_scalar;
};

template <int kPasses>
Cost LocalResponseCost(const CostContext& context) {
  const Shape& shape = context.outputs[0].shape;
  const int64_t window =
      WindowSize(context.attrs.Int("depth_radius"), shape.back());
  return {shape.num_elements() * kPasses * (window + 5), context.TotalBytes()};
}

constexpr std::string_view kAttrs =
    "depth_radius: int = 5; bias: float = 1; alpha: float = 1; "
    "beta: float = 0.5; T: type = float32";

const OpRegistration kOps = {
    {.name = "LRN",
     .signature = "(input: T) -> (output: T)",
     .attrs = kAttrs,
     .shape = ShapeFromKernel<LocalResponse>,
     .cost = LocalResponseCost<1>,
     .cpu = Construct<LocalResponse>},
    {.name = "LRNGrad",
     .signature =
         "(input_grads: T, input_image: T, output_image: T) -> (output: T)",
     .attrs = kAttrs,
     .shape = ShapeFromKernel<LocalResponse>,
     .cost = LocalResponseCost<2>,
     .cpu = Construct<LocalResponse>},
};

}  // namespace
}  // namespace stepscope
