// The FakeQuant ops, which round floats to the values that an unsigned integer
// could stand for, and their gradients.

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "runtime/kernels/math/channel_runs.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/loops.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 2;

// Where min and max come from: attributes, scalar inputs, or vectors with an
// element for each index of the last axis.
enum class Source { kArgs, kVars, kVarsPerChannel };

// Evenly spaced values from about min to about max, moved so that one is zero.
struct Grid {
  float low = 0;
  float high = 0;
  float step = 0;
  float inverse_step = 0;
  // How many steps lead from `low` to zero.
  float zero = 0;
  // Whether min and max are both 0, as in variables that have seen no data.
  // Then every output is 0, and gradients pass unchanged.
  bool is_unset = true;
};

using Grids = absl::InlinedVector<Grid, 1>;

// Cheaper than Floored, and holds below 2^22.
float FloorOfSmall(float x) {
  constexpr float kNoFraction = 0x1.8p23F;
  const float nearest = (x + kNoFraction) - kNoFraction;
  return nearest > x ? nearest - 1 : nearest;
}

// A value near a tie lands on either side, depending on whether it is divided
// by the step or multiplied by its inverse. Each op does as TensorFlow's does.
template <bool kDivides>
void Quantize(Grid grid, const float* x, float* y, int64_t count) {
  if (grid.is_unset) {
    std::fill_n(y, count, 0.F);
    return;
  }
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < count; ++i) {
    const float offset =
        std::max(std::min(x[i], grid.high), grid.low) - grid.low;
    const float steps =
        kDivides ? offset / grid.step : offset * grid.inverse_step;
    y[i] = FloorOfSmall(steps - grid.zero + 0.5F) * grid.step;
  }
}

void MaskGradients(Grid grid, const float* gradients, const float* x,
                   float* output, int64_t count) {
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < count; ++i) {
    const bool passes =
        grid.is_unset || (x[i] >= grid.low && x[i] <= grid.high);
    output[i] = gradients[i] * (passes ? 1.F : 0.F);
  }
}

// Each end of a range gets the gradients of the inputs that were clipped to it.
void SumClippedGradients(IntraOpPool& pool, const Grids& grids,
                         const Tensor& gradients, const Tensor& inputs,
                         Tensor& for_min, Tensor& for_max) {
  const int64_t channels = std::ssize(grids);
  if (channels == 0) return;
  const int64_t count = inputs.num_elements();
  pool.ParallelFor(
      channels, kCyclesEach * static_cast<double>(count) / channels,
      [&](int64_t begin, int64_t end) {
        for (int64_t channel = begin; channel < end; ++channel) {
          const Grid grid = grids[channel];
          double below = 0;
          double above = 0;
          for (int64_t i = channel; !grid.is_unset && i < count;
               i += channels) {
            const float x = inputs.data<float>()[i];
            below += gradients.data<float>()[i] * (x < grid.low ? 1.F : 0.F);
            above += gradients.data<float>()[i] * (x > grid.high ? 1.F : 0.F);
          }
          for_min.mutable_data<float>()[channel] = static_cast<float>(below);
          for_max.mutable_data<float>()[channel] = static_cast<float>(above);
        }
      });
}

// The shape of min and of max.
absl::StatusOr<Shape> RangeShape(Source source, const Shape& inputs,
                                 const Shape& min, const Shape& max) {
  Shape wanted;
  if (source == Source::kVarsPerChannel) {
    if (inputs.has_rank() && inputs.rank() == 0)
      return InvalidArgument("the inputs are a scalar, so have no channels");
    wanted = {inputs.has_rank() ? inputs.back() : kUnknownDim};
  }
  absl::StatusOr<Shape> shape = MergeShapes(wanted, min);
  if (shape.ok()) shape = MergeShapes(*shape, max);
  if (!shape.ok()) {
    return InvalidArgument("min and max must have the shape ", wanted, ", not ",
                           min, " and ", max);
  }
  return shape;
}

class FakeQuantKernel final : public Kernel {
 public:
  template <Source kSource, bool kIsGradient>
  static KernelOrError Create(const KernelSpec& spec) {
    const int64_t bits = spec.attrs.Int("num_bits");
    if (bits < 2 || bits > 16)
      return InvalidArgument("num_bits must be from 2 to 16, not ", bits);
    auto kernel = std::make_unique<FakeQuantKernel>(
        kSource, kIsGradient, spec.attrs.Bool("narrow_range") ? 1 : 0,
        (1 << bits) - 1);
    if (kSource == Source::kArgs) {
      const float min = spec.attrs.Float("min");
      const float max = spec.attrs.Float("max");
      if (!(min < max))
        return InvalidArgument("min, ", min, ", must be below max, ", max);
      kernel->fixed_grid_ = kernel->GridOf(min, max);
    }
    return kernel;
  }

  FakeQuantKernel(Source source, bool is_gradient, int first_code,
                  int last_code)
      : source_(source),
        is_gradient_(is_gradient),
        first_code_(static_cast<float>(first_code)),
        last_code_(static_cast<float>(last_code)) {}

  absl::Status Run(KernelContext& context) const override {
    const int first = is_gradient_ ? 1 : 0;
    const Tensor& x = context.input(first);
    ASSIGN_OR_RETURN(const Grids grids, ReadGrids(context, first));
    const AxisView view = source_ == Source::kVarsPerChannel
                              ? AxisView::Of(x.shape(), x.rank() - 1)
                              : OneChannel(x.shape());
    if (is_gradient_) return PassBack(context, grids, view);
    ASSIGN_OR_RETURN(Tensor * y, context.ReuseInputOrAllocateOutput(
                                     {0}, 0, x.dtype(), x.shape()));
    const auto quantize =
        source_ == Source::kVars ? Quantize<true> : Quantize<false>;
    ForEachChannelRun(context.pool(), view, kCyclesEach,
                      [&](int64_t channel, int64_t begin, int64_t end) {
                        quantize(grids[channel], x.data<float>() + begin,
                                 y->mutable_data<float>() + begin, end - begin);
                      });
    return absl::OkStatus();
  }

 private:
  Grid GridOf(float min, float max) const {
    Grid grid{.step = (max - min) / (last_code_ - first_code_),
              .inverse_step = (last_code_ - first_code_) / (max - min),
              .is_unset = min == 0 && max == 0};
    const float code_of_zero = std::round(
        std::clamp(first_code_ - min / grid.step, first_code_, last_code_));
    grid.low = (first_code_ - code_of_zero) * grid.step;
    grid.high = (last_code_ - code_of_zero) * grid.step;
    grid.zero = std::floor(-grid.low * grid.inverse_step + 0.5F);
    return grid;
  }

  // Min and max follow the input at `first`.
  absl::StatusOr<Grids> ReadGrids(const KernelContext& context,
                                  int first) const {
    if (source_ == Source::kArgs) return Grids{fixed_grid_};
    const Tensor& min = context.input(first + 1);
    const Tensor& max = context.input(first + 2);
    RETURN_IF_ERROR(RangeShape(source_, context.input(first).shape(),
                               min.shape(), max.shape())
                        .status());
    Grids grids(min.num_elements());
    for (size_t i = 0; i < grids.size(); ++i)
      grids[i] = GridOf(min.data<float>()[i], max.data<float>()[i]);
    return grids;
  }

  absl::Status PassBack(KernelContext& context, const Grids& grids,
                        const AxisView& view) const {
    const Tensor& gradients = context.input(0);
    const Tensor& x = context.input(1);
    if (gradients.shape() != x.shape()) {
      return InvalidArgument("the gradients have the shape ", gradients.shape(),
                             ", but the inputs ", x.shape());
    }
    if (source_ != Source::kArgs) {
      const Shape& shape = context.input(2).shape();
      ASSIGN_OR_RETURN(Tensor * for_min,
                       context.AllocateOutput(1, x.dtype(), shape));
      ASSIGN_OR_RETURN(Tensor * for_max,
                       context.AllocateOutput(2, x.dtype(), shape));
      SumClippedGradients(context.pool(), grids, gradients, x, *for_min,
                          *for_max);
    }
    ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                          {0}, 0, x.dtype(), x.shape()));
    ForEachChannelRun(context.pool(), view, kCyclesEach,
                      [&](int64_t channel, int64_t begin, int64_t end) {
                        MaskGradients(
                            grids[channel], gradients.data<float>() + begin,
                            x.data<float>() + begin,
                            output->mutable_data<float>() + begin, end - begin);
                      });
    return absl::OkStatus();
  }

  const Source source_;
  const bool is_gradient_;
  // The lowest and the highest integer.
  const float first_code_;
  const float last_code_;
  // For Source::kArgs.
  Grid fixed_grid_;
};

template <Source kSource>
absl::Status GradientShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0],
                   MergeShapes(context.inputs[0], context.inputs[1]));
  if (kSource == Source::kArgs) return absl::OkStatus();
  ASSIGN_OR_RETURN(context.outputs[1],
                   RangeShape(kSource, context.outputs[0], context.inputs[2],
                              context.inputs[3]));
  context.outputs[2] = context.outputs[1];
  return absl::OkStatus();
}

constexpr std::string_view AttrsOf(Source source) {
  return source == Source::kArgs
             ? "min: float = -6; max: float = 6; num_bits: int = 8; "
               "narrow_range: bool = false"
             : "num_bits: int = 8; narrow_range: bool = false";
}

template <Source kSource>
constexpr OpDefinition ForwardOp(std::string_view name) {
  return {.name = name,
          .signature = kSource == Source::kArgs
                           ? "(inputs: float32) -> (outputs: float32)"
                           : "(inputs: float32, min: float32, max: float32) -> "
                             "(outputs: float32)",
          .attrs = AttrsOf(kSource),
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<7>,
          .cpu = FakeQuantKernel::Create<kSource, false>};
}

template <Source kSource>
constexpr OpDefinition GradientOp(std::string_view name) {
  return {
      .name = name,
      .signature =
          kSource == Source::kArgs
              ? "(gradients: float32, inputs: float32) -> (backprops: float32)"
              : "(gradients: float32, inputs: float32, min: float32, max: "
                "float32) -> (backprops_wrt_input: float32, backprop_wrt_min: "
                "float32, backprop_wrt_max: float32)",
      .attrs = AttrsOf(kSource),
      .shape = GradientShapes<kSource>,
      .cost = FlopsPerOutput<3>,
      .cpu = FakeQuantKernel::Create<kSource, true>};
}

const OpRegistration kOps = {
    ForwardOp<Source::kArgs>("FakeQuantWithMinMaxArgs"),
    ForwardOp<Source::kVars>("FakeQuantWithMinMaxVars"),
    ForwardOp<Source::kVarsPerChannel>("FakeQuantWithMinMaxVarsPerChannel"),
    GradientOp<Source::kArgs>("FakeQuantWithMinMaxArgsGradient"),
    GradientOp<Source::kVars>("FakeQuantWithMinMaxVarsGradient"),
    GradientOp<Source::kVarsPerChannel>(
        "FakeQuantWithMinMaxVarsPerChannelGradient"),
};

}  // namespace
}  // namespace stepscope
