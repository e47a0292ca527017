// Convolution of images and volumes: ordinary, grouped and depthwise.

#include "runtime/kernels/nn/contraction.h"
#include "runtime/kernels/nn/convolution.h"
#include "runtime/kernels/nn/convolution_loops.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

class Forward final : public Contraction {
 public:
  template <Filter kKind>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Convolution convolution,
                     Convolution::Create(kKind, spec.attrs));
    ASSIGN_OR_RETURN(const Setup setup, Setup::Of(spec));
    return std::make_unique<Forward>(spec, setup, convolution);
  }

  Forward(const KernelSpec& spec, const Setup& setup,
          const Convolution& convolution)
      : Contraction(spec, setup), convolution_(convolution) {}

 private:
  absl::StatusOr<Shape> OutputShape(
      const KernelContext& context) const override {
    ASSIGN_OR_RETURN(
        const Geometry geometry,
        convolution_.Over(context.input(0).shape(), context.input(1).shape()));
    return convolution_.window().Join(geometry.output);
  }

  std::optional<ConvolutionJob> AsConvolution(
      const Shapes& shapes, const float* weights) const override {
    const Geometry geometry = *convolution_.Over(shapes.input, shapes.weights);
    const int64_t outputs = geometry.output.channels;
    return ConvolutionJob{
        .geometry = geometry,
        .filter = {weights, geometry.input.channels * outputs, outputs, 1}};
  }

  dnnl::memory::desc WeightsLayout(const Shapes& shapes) const override {
    return convolution_.FilterLayout(
        *convolution_.Over(shapes.input, shapes.weights));
  }

  // Its fast convolutions take blocked filters only.
  bool AlwaysPacks() const override { return true; }

  dnnl::primitive_desc_base Describe(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Shapes& shapes, const dnnl::memory::desc& weights) const override {
    return convolution_.DescribeForward(
        engine, attributes, *convolution_.Over(shapes.input, shapes.weights),
        weights);
  }

  absl::Status AddContractionTo(Tensor& output, const Tensor& input,
                                const Tensor& weights,
                                const StepResources& resources) const override {
    const ConvolutionLoops loops{
        convolution_.window(),
        *convolution_.Over(input.shape(), weights.shape()), resources};
    return loops.Forward(input, weights, output);
  }

  const Convolution convolution_;
};

template <Filter kKind>
absl::Status ConvolutionShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Convolution convolution,
                   Convolution::Create(kKind, context.attrs));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   convolution.Over(context.inputs[0], context.inputs[1]));
  return SetContractionShape(context,
                             convolution.window().Join(geometry.output));
}

template <Filter kKind>
Cost ConvolutionCost(const CostContext& context) {
  const Shape& filter = context.inputs[1].shape;
  const Convolution convolution = *Convolution::Create(kKind, context.attrs);
  const Shape sums = convolution.window().Join(
      convolution.Over(context.inputs[0].shape, filter)->output);
  return ContractionCost(context, sums.num_elements(),
                         FilterDepth(kKind, filter));
}

template <Filter kKind>
constexpr OpDefinition ConvolutionOp(std::string_view name,
                                     std::string_view signature,
                                     std::string_view attrs) {
  return OpDefinition{name,
                      signature,
                      attrs,
                      ConvolutionShape<kKind>,
                      ConvolutionCost<kKind>,
                      Forward::Create<kKind>}
      .With(op_traits::kContraction);
}

constexpr std::string_view kSignature = "(input: T, filter: T) -> (output: T)";

const OpRegistration kOps = {
    ConvolutionOp<Filter::kOrdinary>("Conv3D", kSignature,
                                     STEPSCOPE_CONV_3D_ATTRS),
    ConvolutionOp<Filter::kOrdinary>("Conv2D", kSignature,
                                     STEPSCOPE_CONV_2D_ATTRS
                                     "use_cudnn_on_gpu: bool = true")
        .With(op_traits::kConvolution | op_traits::kImageOp |
              op_traits::kTakesEpilogue | op_traits::kHasTiledKernel),
    ConvolutionOp<Filter::kDepthwise>("DepthwiseConv2dNative", kSignature,
                                      STEPSCOPE_CONV_2D_ATTRS)
        .With(op_traits::kDepthwiseConvolution | op_traits::kImageOp |
              op_traits::kTakesEpilogue | op_traits::kHasTiledKernel),
    ConvolutionOp<Filter::kOrdinary>(
        "_Conv2DWithEpilogue", kEpilogueSignature,
        STEPSCOPE_CONV_2D_ATTRS STEPSCOPE_EPILOGUE_ATTRS)
        .With(op_traits::kConvolution | op_traits::kHasTiledKernel),
    ConvolutionOp<Filter::kDepthwise>(
        "_DepthwiseConv2dNativeWithEpilogue", kEpilogueSignature,
        STEPSCOPE_CONV_2D_ATTRS STEPSCOPE_EPILOGUE_ATTRS)
        .With(op_traits::kDepthwiseConvolution | op_traits::kHasTiledKernel),
};

}  // namespace
}  // namespace stepscope
