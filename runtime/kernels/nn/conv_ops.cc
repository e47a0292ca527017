// Two-dimensional convolution: ordinary, grouped and depthwise.

#include <algorithm>

#include "runtime/kernels/nn/contraction.h"
#include "runtime/kernels/nn/gemm.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {
namespace {

// A filter is [height, width, channels of a group, output channels]. A
// depthwise one, [height, width, channels, multiplier], is in memory the same
// as a filter with one group for each channel.
enum class Filter { kOrdinary, kDepthwise };

struct Geometry {
  ImageDims input;
  ImageDims output;
  Sweep sweep;
  // Only if the shapes are fully known, and not empty.
  int64_t groups = 1;
};

absl::StatusOr<Geometry> GeometryOf(Filter kind, const Window& window,
                                    const Shape& input_shape,
                                    const Shape& filter_shape) {
  ASSIGN_OR_RETURN(const Shape image, WithRank(input_shape, 4, "the input"));
  ASSIGN_OR_RETURN(const Shape filter, WithRank(filter_shape, 4, "the filter"));
  if (kind == Filter::kOrdinary && filter.Product(0, 3) == 0)
    return InvalidArgument("the filter ", filter, " is empty");
  Geometry geometry{.input = window.Split(image.dims())};
  ASSIGN_OR_RETURN(geometry.sweep,
                   window.Over(geometry.input.size, {filter[0], filter[1]}));
  geometry.output = {
      geometry.input.batch,
      kind == Filter::kDepthwise ? filter.Product(2, 4) : filter[3],
      geometry.sweep.output};

  const int64_t channels = geometry.input.channels;
  if (channels == kUnknownDim || filter[2] == kUnknownDim) return geometry;
  const bool fits =
      kind == Filter::kDepthwise
          ? channels == filter[2]
          : channels > 0 && filter[2] > 0 && channels % filter[2] == 0;
  if (!fits)
    return InvalidArgument("the input has ", channels,
                           " channels but the filter expects ", filter[2],
                           " (their shapes are ", image, " and ", filter, ")");
  geometry.groups =
      kind == Filter::kDepthwise ? channels : channels / filter[2];
  if (kind == Filter::kOrdinary && filter[3] != kUnknownDim &&
      filter[3] % geometry.groups != 0) {
    return InvalidArgument(
        "the input has ", channels, " channels but the filter expects ",
        filter[2], ", and its ", filter[3], " outputs do not divide into ",
        geometry.groups, " groups");
  }
  return geometry;
}

dnnl::memory::dims ToDims(Spatial values, int64_t offset = 0) {
  return {values[0] + offset, values[1] + offset};
}

class Convolution final : public Contraction {
 public:
  template <Filter kKind>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Window window, Window::Create(spec.attrs));
    return std::unique_ptr<Kernel>(new Convolution(spec, kKind, window));
  }

 private:
  Convolution(const KernelSpec& spec, Filter kind, const Window& window)
      : Contraction(spec), kind_(kind), window_(window) {}

  absl::StatusOr<Shape> OutputShape(const Shape& input,
                                    const Shape& weights) const override {
    ASSIGN_OR_RETURN(const Geometry geometry,
                     GeometryOf(kind_, window_, input, weights));
    return window_.Join(geometry.output);
  }

  dnnl::memory::desc WeightsLayout(const Shapes& shapes) const override {
    const Geometry geometry =
        *GeometryOf(kind_, window_, shapes.input, shapes.weights);
    const int64_t groups = geometry.groups;
    const int64_t outputs = geometry.output.channels;
    const int64_t inputs = geometry.input.channels / groups;
    const auto [height, width] = geometry.sweep.window;
    dnnl::memory::dims dims = {outputs / groups, inputs, height, width};
    dnnl::memory::dims strides = {1, outputs, width * inputs * outputs,
                                  inputs * outputs};
    if (groups > 1) {
      dims.insert(dims.begin(), groups);
      strides.insert(strides.begin(), outputs / groups);
    }
    return StridedFloats(dims, strides);
  }

  // Its fast convolutions take blocked filters only.
  bool AlwaysPacks() const override { return true; }

  dnnl::primitive_desc_base Describe(const dnnl::engine& engine,
                                     const dnnl::primitive_attr& attributes,
                                     const Shapes& shapes,
                                     const dnnl::memory::desc& weights,
                                     bool with_bias) const override {
    const Geometry geometry =
        *GeometryOf(kind_, window_, shapes.input, shapes.weights);
    const Sweep& sweep = geometry.sweep;
    const auto layout = [&](const ImageDims& dims, const Shape& shape) {
      return StridedFloats(dims.ToVector(), StridesOf(shape).ToVector());
    };
    // oneDNN counts the gaps of a dilation, not its step.
    return dnnl::convolution_forward::primitive_desc(
        engine, dnnl::prop_kind::forward_inference,
        dnnl::algorithm::convolution_direct,
        layout(geometry.input, shapes.input), weights,
        with_bias ? StridedFloats({geometry.output.channels}, {1})
                  : dnnl::memory::desc(),
        layout(geometry.output, shapes.output), ToDims(sweep.stride),
        ToDims(sweep.dilation, -1), ToDims(sweep.pad_before),
        ToDims(sweep.pad_after), attributes);
  }

  absl::Status AddProductTo(Tensor& output, const Tensor& input,
                            const Tensor& weights,
                            const StepResources& resources) const override {
    const Geometry geometry =
        *GeometryOf(kind_, window_, input.shape(), weights.shape());
    if (StridesOf(input.shape()).channels != 1 ||
        StridesOf(output.shape()).channels != 1) {
      return Unimplemented("a ", input.dtype(),
                           " convolution needs the NHWC format");
    }
    return VisitDType(
        Types<double, int32_t>(), input.dtype(), [&]<typename T>() {
          const int64_t rows = geometry.output.batch * geometry.output.size[0];
          resources.pool.ParallelFor(
              rows,
              static_cast<double>(geometry.output.size[1]) *
                  weights.num_elements(),
              [&](int64_t begin, int64_t end) {
                for (int64_t row = begin; row < end; ++row)
                  AddOutputRow(geometry, row, input.data<T>(),
                               weights.data<T>(), output.mutable_data<T>());
              });
          return absl::OkStatus();
        });
  }

  // For each tap of the filter and each group, an output row is a matrix
  // product of input pixels that lie one stride apart. `row` counts through the
  // batch.
  template <typename T>
  static void AddOutputRow(const Geometry& geometry, int64_t row,
                           const T* input, const T* filter, T* output) {
    const auto& [in, out, sweep, groups] = geometry;
    const int64_t group_inputs = in.channels / groups;
    const int64_t group_outputs = out.channels / groups;
    const int64_t step = sweep.stride[1];
    for (int64_t tap_y = 0; tap_y < sweep.window[0]; ++tap_y) {
      const int64_t y = row % out.size[0] * sweep.stride[0] +
                        tap_y * sweep.dilation[0] - sweep.pad_before[0];
      if (y < 0 || y >= in.size[0]) continue;
      const T* input_row = input + (row / out.size[0] * in.size[0] + y) *
                                       in.size[1] * in.channels;
      for (int64_t tap_x = 0; tap_x < sweep.window[1]; ++tap_x) {
        // Output column c reads input column c * step + offset.
        const int64_t offset = tap_x * sweep.dilation[1] - sweep.pad_before[1];
        const int64_t first = std::max<int64_t>(0, (step - 1 - offset) / step);
        const int64_t count =
            std::min(out.size[1], (in.size[1] - offset + step - 1) / step) -
            first;
        const T* tap = filter + (tap_y * sweep.window[1] + tap_x) *
                                    group_inputs * out.channels;
        for (int64_t group = 0; count > 0 && group < groups; ++group) {
          AddProduct<T>({input_row + (first * step + offset) * in.channels +
                             group * group_inputs,
                         count, group_inputs, step * in.channels},
                        {tap + group * group_outputs, group_inputs,
                         group_outputs, out.channels},
                        {output + (row * out.size[1] + first) * out.channels +
                             group * group_outputs,
                         count, group_outputs, out.channels});
        }
      }
    }
  }

  ImageDims StridesOf(const Shape& shape) const {
    return window_.Split(RowMajorStrides(shape));
  }

  const Filter kind_;
  const Window window_;
};

template <Filter kKind>
absl::Status ConvolutionShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Window window, Window::Create(context.attrs));
  ASSIGN_OR_RETURN(
      const Geometry geometry,
      GeometryOf(kKind, window, context.inputs[0], context.inputs[1]));
  return SetContractionShape(context, window.Join(geometry.output));
}

template <Filter kKind>
Cost ConvolutionCost(const CostContext& context) {
  return ContractionCost(context, context.inputs[1].shape.Product(
                                      0, kKind == Filter::kDepthwise ? 2 : 3));
}

template <Filter kKind>
constexpr OpDefinition ConvolutionOp(std::string_view name,
                                     std::string_view signature,
                                     std::string_view attrs) {
  return {name,
          signature,
          attrs,
          ConvolutionShape<kKind>,
          ConvolutionCost<kKind>,
          Convolution::Create<kKind>};
}

constexpr std::string_view kSignature = "(input: T, filter: T) -> (output: T)";

#define CONVOLUTION_ATTRS                                                 \
  "T: type; strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'}; " \
  "explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW'} = "   \
  "'NHWC'; "                                                              \
  "dilations: list(int) = [1, 1, 1, 1]; "

const OpRegistration kOps = {
    ConvolutionOp<Filter::kOrdinary>("Conv2D", kSignature,
                                     CONVOLUTION_ATTRS
                                     "use_cudnn_on_gpu: bool = true"),
    ConvolutionOp<Filter::kDepthwise>("DepthwiseConv2dNative", kSignature,
                                      CONVOLUTION_ATTRS),
    ConvolutionOp<Filter::kOrdinary>(
        "_Conv2DWithEpilogue", kEpilogueSignature,
        CONVOLUTION_ATTRS STEPSCOPE_EPILOGUE_ATTRS),
    ConvolutionOp<Filter::kDepthwise>(
        "_DepthwiseConv2dNativeWithEpilogue", kEpilogueSignature,
        CONVOLUTION_ATTRS STEPSCOPE_EPILOGUE_ATTRS),
};

}  // namespace
}  // namespace stepscope
