// Gradients that follow the largest element of each window: those of a
// dilation, and the second one of max pooling. They compute in float64.

#include "runtime/kernels/nn/tap_runs.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// For each output element, the input element and the filter's element with the
// largest sum, or -1 if the window covers only padding. `filter` may be null.
absl::StatusOr<Tensor> Winners(KernelContext& context, const Geometry& geometry,
                               const Tensor& image, const double* filter,
                               int64_t outputs) {
  ASSIGN_OR_RETURN(Tensor winners,
                   context.AllocateTemporary(DType::kInt64, {outputs, 2}));
  std::ranges::fill(winners.mutable_values<int64_t>(), -1);
  if (outputs == 0 || image.num_elements() == 0) return winners;
  const int64_t channels = geometry.input.channels;
  const auto sum = [&](int64_t in, int64_t tap) {
    return image.data<double>()[in] + (filter != nullptr ? filter[tap] : 0);
  };
  ForEachRun(
      geometry, Writes::kOutput, context.pool(), channels,
      [&](const TapRun& run) {
        run.ForEachElement(channels, [&](int64_t in, int64_t out, int64_t c) {
          int64_t* best = winners.mutable_data<int64_t>() + 2 * out;
          if (best[0] >= 0 &&
              !(sum(in, run.tap * channels + c) > sum(best[0], best[1])))
            return;
          best[0] = in;
          best[1] = run.tap * channels + c;
        });
      });
  return winners;
}

// `kOf` is the input whose gradient is wanted.
template <int kOf>
absl::Status DilationGradient(KernelContext& context, const Attrs& attrs) {
  const std::vector<Tensor> in = InputsOf(context);
  if (!kRealTypes.Contains(in[0].dtype()))
    return UnsupportedDType(in[0].dtype());
  ASSIGN_OR_RETURN(const Window window, Window::Create(attrs));
  RETURN_IF_ERROR(CheckRank(in[1], 3, "the filter"));
  ASSIGN_OR_RETURN(
      const Geometry geometry,
      window.Over(in[0].shape(), window.Leading(in[1].shape().dims())));
  RETURN_IF_ERROR(CheckShape(
      in[1].shape(), {kUnknownDim, kUnknownDim, geometry.input.channels},
      "the filter"));
  RETURN_IF_ERROR(
      CheckShape(in[2].shape(), window.Join(geometry.output), "the gradient"));
  Composition op(context);
  const Tensor image = op.Cast(in[0], DType::kFloat64);
  const Tensor filter = op.Cast(in[1], DType::kFloat64);
  const Tensor gradient = op.Cast(in[2], DType::kFloat64);
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(const Tensor winners,
                   Winners(context, geometry, image, filter.data<double>(),
                           gradient.num_elements()));
  ASSIGN_OR_RETURN(Tensor sums,
                   context.AllocateTemporary(DType::kFloat64, in[kOf].shape()));
  std::ranges::fill(sums.mutable_values<double>(), 0);
  for (int64_t i = 0; i < gradient.num_elements(); ++i) {
    if (const int64_t at = winners.data<int64_t>()[2 * i + kOf]; at >= 0)
      sums.mutable_data<double>()[at] += gradient.data<double>()[i];
  }
  return op.Return({op.Cast(sums, in[0].dtype())});
}

absl::Status PoolSecondGradient(KernelContext& context, const Attrs& attrs) {
  const std::vector<Tensor> in = InputsOf(context);
  if (!kRealTypes.Contains(in[0].dtype()))
    return UnsupportedDType(in[0].dtype());
  ASSIGN_OR_RETURN(Window window, Window::CreateUnstrided(attrs));
  const auto listed = [&](size_t input,
                          std::string_view name) -> absl::StatusOr<Dims> {
    if (input < in.size()) return ToIntegers(in[input]);
    return Dims(attrs.Ints(name).begin(), attrs.Ints(name).end());
  };
  ASSIGN_OR_RETURN(const Dims sizes, listed(3, "ksize"));
  ASSIGN_OR_RETURN(const Dims strides, listed(4, "strides"));
  RETURN_IF_ERROR(window.SetStrides(strides));
  ASSIGN_OR_RETURN(const Spatial size, window.SpatialPart(sizes, "ksize"));
  ASSIGN_OR_RETURN(Geometry geometry, window.Over(in[0].shape(), size));
  RETURN_IF_ERROR(CheckShape(in[1].shape(), window.Join(geometry.output),
                             "the pooled input"));
  RETURN_IF_ERROR(CheckShape(in[2].shape(), in[0].shape(), "the gradient"));
  if (window.channels_first()) {
    // Each channel is an image of its own.
    geometry.output.batch = geometry.input.batch *= geometry.input.channels;
    geometry.output.channels = geometry.input.channels = 1;
  }
  Composition op(context);
  const Tensor image = op.Cast(in[0], DType::kFloat64);
  const Tensor gradient = op.Cast(in[2], DType::kFloat64);
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(
      const Tensor winners,
      Winners(context, geometry, image, nullptr, in[1].num_elements()));
  ASSIGN_OR_RETURN(Tensor chosen,
                   context.AllocateTemporary(DType::kFloat64, in[1].shape()));
  for (int64_t i = 0; i < chosen.num_elements(); ++i) {
    const int64_t at = winners.data<int64_t>()[2 * i];
    chosen.mutable_data<double>()[i] =
        at >= 0 ? gradient.data<double>()[at] : 0;
  }
  return op.Return({op.Cast(chosen, in[0].dtype())});
}

const OpRegistration kOps = {
    PureOp("Dilation2DBackpropInput",
           "(input: T, filter: T, out_backprop: T) -> (in_backprop: T)",
           "T: type; strides: list(int) >= 4; rates: list(int) >= 4; padding: "
           "{'SAME', 'VALID'}",
           WithAttrs<DilationGradient<0>>, SameShapeAsInput),
    PureOp("Dilation2DBackpropFilter",
           "(input: T, filter: T, out_backprop: T) -> (filter_backprop: T)",
           "T: type; strides: list(int) >= 4; rates: list(int) >= 4; padding: "
           "{'SAME', 'VALID'}",
           WithAttrs<DilationGradient<1>>),
    PureOp("MaxPoolGradGrad",
           "(orig_input: T, orig_output: T, grad: T) -> (output: T)",
           "ksize: list(int) >= 4; strides: list(int) >= 4; padding: {'SAME', "
           "'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC'; T: type",
           WithAttrs<PoolSecondGradient>),
    PureOp("MaxPoolGradGradV2",
           "(orig_input: T, orig_output: T, grad: T, ksize: int32, strides: "
           "int32) -> (output: T)",
           "padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = "
           "'NHWC'; T: type",
           WithAttrs<PoolSecondGradient>),
    PureOp("MaxPool3DGradGrad",
           "(orig_input: T, orig_output: T, grad: T) -> (output: T)",
           "ksize: list(int) >= 5; strides: list(int) >= 5; padding: {'SAME', "
           "'VALID'}; data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; T: type",
           WithAttrs<PoolSecondGradient>),
};

}  // namespace
}  // namespace stepscope
