#include "runtime/kernels/nn/convolution_loops.h"

#include "runtime/kernels/nn/gemm.h"
#include "runtime/kernels/nn/tap_runs.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

constexpr Types<double, int32_t> kLoopTypes;

// Transposes each matrix of a tensor that is taken to have this shape.
absl::StatusOr<Tensor> SwapLastAxes(const Tensor& tensor, const Shape& shape,
                                    const StepResources& resources) {
  ASSIGN_OR_RETURN(
      std::vector<Tensor> outputs,
      Evaluate("Transpose", {},
               {tensor.Reshaped(shape), Tensor::Vector<int32_t>({0, 2, 1})},
               resources));
  return std::move(outputs[0]);
}

absl::StatusOr<Tensor> ChannelsLast(const ConvolutionLoops& loops,
                                    const Tensor& image,
                                    const ImageDims& dims) {
  if (!loops.window.channels_first()) return image;
  return SwapLastAxes(image, {dims.batch, dims.channels, dims.pixels()},
                      loops.resources);
}

// Brings an image that was computed with its channels last into the op's
// format.
absl::Status RestoreFormat(const ConvolutionLoops& loops, Tensor& image,
                           const ImageDims& dims) {
  if (!loops.window.channels_first()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const Tensor swapped,
      SwapLastAxes(image, {dims.batch, dims.pixels(), dims.channels},
                   loops.resources));
  image = swapped.Reshaped(image.shape());
  return absl::OkStatus();
}

// The channels of one group, as they lie in the tensors of a run.
struct Groups {
  explicit Groups(const Geometry& geometry)
      : all_inputs(geometry.input.channels),
        all_outputs(geometry.output.channels),
        inputs(all_inputs / geometry.groups),
        outputs(all_outputs / geometry.groups) {}

  template <typename T>
  MatrixView<T> Input(T* image, const TapRun& run, int64_t group) const {
    return {image + run.input * all_inputs + group * inputs, run.count, inputs,
            run.step * all_inputs};
  }
  template <typename T>
  MatrixView<T> Output(T* image, const TapRun& run, int64_t group) const {
    return {image + run.output * all_outputs + group * outputs, run.count,
            outputs, all_outputs};
  }
  int64_t tap_size() const { return inputs * all_outputs; }

  int64_t all_inputs;
  int64_t all_outputs;
  int64_t inputs;
  int64_t outputs;
};

}  // namespace

absl::Status ConvolutionLoops::Forward(const Tensor& input,
                                       const Tensor& filter,
                                       Tensor& output) const {
  ASSIGN_OR_RETURN(const Tensor x, ChannelsLast(*this, input, geometry.input));
  const Groups groups(geometry);
  return VisitDType(kLoopTypes, x.dtype(), [&]<typename T>() {
    ForEachRun(geometry, Writes::kOutput, resources.pool, groups.tap_size(),
               [&](const TapRun& run) {
                 const T* tap = filter.data<T>() + run.tap * groups.tap_size();
                 for (int64_t g = 0; g < geometry.groups; ++g) {
                   AddMatMul<T>(
                       groups.Input(x.data<T>(), run, g),
                       {tap + g * groups.outputs, groups.inputs, groups.outputs,
                        groups.all_outputs},
                       groups.Output(output.mutable_data<T>(), run, g));
                 }
               });
    return RestoreFormat(*this, output, geometry.output);
  });
}

absl::Status ConvolutionLoops::InputGradient(const Tensor& gradient,
                                             const Tensor& filter,
                                             Tensor& result) const {
  ASSIGN_OR_RETURN(const Tensor dy,
                   ChannelsLast(*this, gradient, geometry.output));
  const Groups groups(geometry);
  ASSIGN_OR_RETURN(
      const Tensor flipped,
      SwapLastAxes(filter,
                   {geometry.sweep.taps(), groups.inputs, groups.all_outputs},
                   resources));
  return VisitDType(kLoopTypes, dy.dtype(), [&]<typename T>() {
    ForEachRun(geometry, Writes::kInput, resources.pool, groups.tap_size(),
               [&](const TapRun& run) {
                 const T* tap = flipped.data<T>() + run.tap * groups.tap_size();
                 for (int64_t g = 0; g < geometry.groups; ++g) {
                   AddMatMul<T>(groups.Output(dy.data<T>(), run, g),
                                {tap + g * groups.outputs * groups.inputs,
                                 groups.outputs, groups.inputs, groups.inputs},
                                groups.Input(result.mutable_data<T>(), run, g));
                 }
               });
    return RestoreFormat(*this, result, geometry.input);
  });
}

absl::Status ConvolutionLoops::FilterGradient(const Tensor& input,
                                              const Tensor& gradient,
                                              Tensor& result) const {
  if (input.dtype() != DType::kFloat64) return UnsupportedDType(input.dtype());
  ASSIGN_OR_RETURN(const Tensor x, ChannelsLast(*this, input, geometry.input));
  ASSIGN_OR_RETURN(const Tensor dy,
                   ChannelsLast(*this, gradient, geometry.output));
  const Groups groups(geometry);
  const auto add_channel = [&](const TapRun& run, int64_t channel) {
    const int64_t group = channel / groups.inputs;
    const int64_t member = channel % groups.inputs;
    const auto from = groups.Input(x.data<double>(), run, group);
    const auto terms = groups.Output(dy.data<double>(), run, group);
    double* sums = result.mutable_data<double>() + run.tap * groups.tap_size() +
                   member * groups.all_outputs + group * groups.outputs;
    for (int64_t i = 0; i < run.count; ++i) {
      const double factor = from.data[i * from.stride + member];
      for (int64_t c = 0; c < groups.outputs; ++c)
        sums[c] += factor * terms.data[i * terms.stride + c];
    }
  };
  // Each input channel has its own part of the filter.
  const int64_t rows = geometry.output.batch * geometry.output.rows();
  resources.pool.ParallelFor(groups.all_inputs,
                             static_cast<double>(dy.num_elements()) *
                                 geometry.sweep.taps() / geometry.groups,
                             [&](int64_t begin, int64_t end) {
                               ForEachRun(
                                   geometry, 0, rows, [&](const TapRun& run) {
                                     for (int64_t c = begin; c < end; ++c)
                                       add_channel(run, c);
                                   });
                             });
  return absl::OkStatus();
}

}  // namespace stepscope
