// The gradients of a convolution. That for the input is also how a graph writes
// a transposed convolution.

#include <cstring>
#include <utility>

#include "runtime/kernels/nn/contraction.h"
#include "runtime/kernels/nn/convolution.h"
#include "runtime/kernels/nn/convolution_loops.h"
#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/precision.h"
#include "runtime/kernels/tiled/depthwise_gradient.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Each op has sizes in place of the tensor whose gradient it computes.
enum Input { kImage, kFilter, kGradient };

absl::StatusOr<Geometry> CheckedGeometry(const Convolution& convolution,
                                         const Shape& image,
                                         const Shape& filter,
                                         const Shape& gradient) {
  ASSIGN_OR_RETURN(const Geometry geometry, convolution.Over(image, filter));
  RETURN_IF_ERROR(CheckLikeOutput(
      gradient, convolution.window().Join(geometry.output), "out_backprop"));
  return geometry;
}

// A flat image's sizes may be just its height and width.
absl::StatusOr<Shape> ImageSizes(const Window& window,
                                 const Operands& operands) {
  const int64_t length = operands.shape(kImage).num_elements();
  if (window.rank() != 4 || length != 2)
    return SizesInput(operands, kImage, window.rank(), "input_sizes");
  ASSIGN_OR_RETURN(const Shape size,
                   SizesInput(operands, kImage, 2, "input_sizes"));
  ASSIGN_OR_RETURN(const Shape filter,
                   WithRank(operands.shape(kFilter), 4, "the filter"));
  ASSIGN_OR_RETURN(const Shape gradient,
                   WithRank(operands.shape(kGradient), 4, "out_backprop"));
  return window.Join({gradient[0], filter[2], window.Leading(size.dims())});
}

class InputGradient final : public Contraction {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec, const Convolution& convolution) {
    ASSIGN_OR_RETURN(const Setup setup, Setup::Of(spec));
    return std::make_unique<InputGradient>(spec, setup, convolution);
  }

  InputGradient(const KernelSpec& spec, const Setup& setup,
                const Convolution& convolution)
      : Contraction(spec, setup, Direction::kBackward),
        convolution_(convolution) {}

  static absl::StatusOr<Shape> ResultShape(const Convolution& convolution,
                                           const Operands& operands) {
    ASSIGN_OR_RETURN(Shape image, ImageSizes(convolution.window(), operands));
    RETURN_IF_ERROR(CheckedGeometry(convolution, image, operands.shape(kFilter),
                                    operands.shape(kGradient))
                        .status());
    return image;
  }

  static const Shape& FilterShape(const CostContext& context) {
    return context.inputs[kFilter].shape;
  }

 private:
  absl::StatusOr<Shape> OutputShape(
      const KernelContext& context) const override {
    return ResultShape(convolution_, Operands(context));
  }

  // Without strides, it is a convolution with the filter turned around.
  std::optional<ConvolutionJob> AsConvolution(
      const Shapes& shapes, const float* weights) const override {
    Geometry geometry = *convolution_.Over(shapes.output, shapes.weights);
    Sweep& sweep = geometry.sweep;
    if (geometry.groups > 1 || sweep.stride != Spatial{1, 1, 1})
      return std::nullopt;
    for (const int axis : {1, 2}) {
      for (int64_t* pad : {&sweep.pad_before[axis], &sweep.pad_after[axis]}) {
        *pad = (sweep.window[axis] - 1) * sweep.dilation[axis] - *pad;
        if (*pad < 0) return std::nullopt;
      }
    }
    std::swap(geometry.input, geometry.output);
    const int64_t tap = geometry.input.channels * geometry.output.channels;
    return ConvolutionJob{.geometry = geometry,
                          .filter = {weights + (sweep.taps() - 1) * tap, -tap,
                                     1, geometry.input.channels}};
  }

  dnnl::memory::desc WeightsLayout(const Shapes& shapes) const override {
    return convolution_.FilterLayout(
        *convolution_.Over(shapes.output, shapes.weights));
  }

  bool AlwaysPacks() const override { return true; }

  dnnl::primitive_desc_base Describe(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Shapes& shapes, const dnnl::memory::desc& weights) const override {
    return convolution_.DescribeInputGradient(
        engine, attributes, *convolution_.Over(shapes.output, shapes.weights),
        weights);
  }

  absl::Status AddContractionTo(Tensor& output, const Tensor& input,
                                const Tensor& weights,
                                const StepResources& resources) const override {
    const ConvolutionLoops loops{
        convolution_.window(),
        *convolution_.Over(output.shape(), weights.shape()), resources};
    return loops.InputGradient(input, weights, output);
  }

  const Convolution convolution_;
};

class FilterGradient final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& /*spec*/, const Convolution& convolution) {
    return std::make_unique<FilterGradient>(convolution);
  }

  explicit FilterGradient(const Convolution& convolution)
      : convolution_(convolution) {}

  static absl::StatusOr<Shape> ResultShape(const Convolution& convolution,
                                           const Operands& operands) {
    ASSIGN_OR_RETURN(Shape filter,
                     SizesInput(operands, kFilter, convolution.window().rank(),
                                "filter_sizes"));
    RETURN_IF_ERROR(CheckedGeometry(convolution, operands.shape(kImage), filter,
                                    operands.shape(kGradient))
                        .status());
    return filter;
  }

  static const Shape& FilterShape(const CostContext& context) {
    return context.outputs[0].shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const StepResources& resources = context.resources();
    const DType dtype = context.input(kImage).dtype();
    if (!kFloatTypes.Contains(dtype)) return UnsupportedDType(dtype);
    ASSIGN_OR_RETURN(const Shape shape,
                     ResultShape(convolution_, Operands(context)));
    const DType wide = ComputeType(dtype);
    ASSIGN_OR_RETURN(const Tensor image,
                     CastTo(wide, context.input(kImage), resources));
    ASSIGN_OR_RETURN(const Tensor gradient,
                     CastTo(wide, context.input(kGradient), resources));
    ASSIGN_OR_RETURN(Tensor result, context.AllocateTemporary(wide, shape));
    if (result.num_elements() > 0)
      RETURN_IF_ERROR(Compute(image, gradient, result, resources));
    return SetOutputAs(context, 0, dtype, result);
  }

 private:
  struct Prepared {
    OneDnnPrimitive primitive;
    // Brings the result from the primitive's layout into TensorFlow's.
    OneDnnPrimitive unpacker;
    int64_t packed_bytes;
  };

  absl::Status Compute(const Tensor& image, const Tensor& gradient,
                       Tensor& result, const StepResources& resources) const {
    const Geometry geometry = *convolution_.Over(image.shape(), result.shape());
    const bool has_terms =
        image.num_elements() > 0 && gradient.num_elements() > 0;
    if (!has_terms || result.dtype() != DType::kFloat32) {
      std::memset(result.mutable_bytes(), 0, result.num_bytes());
      if (!has_terms) return absl::OkStatus();
      return ConvolutionLoops{convolution_.window(), geometry, resources}
          .FilterGradient(image, gradient, result);
    }
    if (!convolution_.window().channels_first() && geometry.groups > 1 &&
        geometry.groups == geometry.input.channels &&
        geometry.groups == geometry.output.channels)
      return DepthwiseFilterGradient(geometry, image.data<float>(),
                                     gradient.data<float>(), result, resources);
    const int threads = resources.pool.width();
    ASSIGN_OR_RETURN(const std::shared_ptr<const Prepared> prepared,
                     cache_.Get({geometry, threads},
                                [&] { return Prepare(geometry, threads); }));
    ASSIGN_OR_RETURN(Tensor packed,
                     Tensor::Create(DType::kUint8, {prepared->packed_bytes},
                                    resources.allocator));
    RETURN_IF_ERROR(prepared->primitive.Run(
        {{DNNL_ARG_SRC, image.bytes()},
         {DNNL_ARG_DIFF_DST, gradient.bytes()},
         {DNNL_ARG_DIFF_WEIGHTS, packed.mutable_bytes()}},
        resources.pool, resources.allocator));
    return prepared->unpacker.Run({{DNNL_ARG_FROM, packed.bytes()},
                                   {DNNL_ARG_TO, result.mutable_bytes()}},
                                  resources.pool, resources.allocator);
  }

  absl::StatusOr<Prepared> Prepare(const Geometry& geometry,
                                   int threads) const {
    dnnl::memory::desc stored;
    const auto describe = [&](const dnnl::engine& engine,
                              dnnl::primitive_attr& attributes) {
      stored = convolution_.FilterLayout(geometry);
      return convolution_.DescribeFilterGradient(engine, attributes, geometry);
    };
    ASSIGN_OR_RETURN(OneDnnPrimitive primitive,
                     OneDnnPrimitive::Create(threads, describe));
    const dnnl::memory::desc packed = primitive.LayoutOf(DNNL_ARG_DIFF_WEIGHTS);
    ASSIGN_OR_RETURN(OneDnnPrimitive unpacker,
                     OneDnnPrimitive::CreateReorder(threads, packed, stored));
    return Prepared{std::move(primitive), std::move(unpacker),
                    static_cast<int64_t>(packed.get_size())};
  }

  const Convolution convolution_;
  // With the thread count.
  mutable ShapeCache<std::pair<Geometry, int>, Prepared> cache_;
};

template <typename Gradient, Filter kKind>
absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Convolution convolution,
                   Convolution::Create(kKind, spec.attrs));
  return Gradient::Create(spec, convolution);
}

template <typename Gradient, Filter kKind>
absl::Status GradientShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Convolution convolution,
                   Convolution::Create(kKind, context.attrs));
  ASSIGN_OR_RETURN(context.outputs[0],
                   Gradient::ResultShape(convolution, Operands(context)));
  return absl::OkStatus();
}

// Each gradient has the products of the forward op.
template <typename Gradient, Filter kKind>
Cost GradientCost(const CostContext& context) {
  return {2 * context.inputs[kGradient].shape.num_elements() *
              FilterDepth(kKind, Gradient::FilterShape(context)),
          context.TotalBytes()};
}

template <typename Gradient, Filter kKind = Filter::kOrdinary>
constexpr OpDefinition GradientOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs) {
  return OpDefinition{name,
                      signature,
                      attrs,
                      GradientShape<Gradient, kKind>,
                      GradientCost<Gradient, kKind>,
                      Create<Gradient, kKind>}
      .With(op_traits::kContraction);
}

constexpr std::string_view kInputSignature =
    "(input_sizes: int32, filter: T, out_backprop: T) -> (output: T)";
constexpr std::string_view kFilterSignature =
    "(input: T, filter_sizes: int32, out_backprop: T) -> (output: T)";
constexpr std::string_view kConv2DAttrs =
    STEPSCOPE_CONV_2D_ATTRS "use_cudnn_on_gpu: bool = true";

const OpRegistration kOps = {
    GradientOp<InputGradient>("Conv2DBackpropInput", kInputSignature,
                              kConv2DAttrs)
        .With(op_traits::kHasTiledKernel),
    GradientOp<FilterGradient>("Conv2DBackpropFilter", kFilterSignature,
                               kConv2DAttrs),
    GradientOp<InputGradient>(
        "Conv3DBackpropInputV2",
        "(input_sizes: Tshape, filter: T, out_backprop: T) -> (output: T)",
        STEPSCOPE_CONV_3D_ATTRS "Tshape: type = int32"),
    GradientOp<FilterGradient>("Conv3DBackpropFilterV2", kFilterSignature,
                               STEPSCOPE_CONV_3D_ATTRS),
    GradientOp<InputGradient, Filter::kDepthwise>(
        "DepthwiseConv2dNativeBackpropInput", kInputSignature,
        STEPSCOPE_CONV_2D_ATTRS),
    GradientOp<FilterGradient, Filter::kDepthwise>(
        "DepthwiseConv2dNativeBackpropFilter", kFilterSignature,
        STEPSCOPE_CONV_2D_ATTRS),
};

}  // namespace
}  // namespace stepscope
