// Convolution and its two gradients, on cuDNN.

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/gpu_contraction.h"
#include "runtime/kernels/nn/convolution.h"
#include "runtime/kernels/nn/gradient_shapes.h"

namespace stepscope {
namespace {

using Result = ConvolutionCall::Operand;

// The inputs are the image and the filter, or the sizes of the one that is the
// result. For a gradient, that of the output comes third.
template <Result kResult>
class CudnnConvolution final : public GpuKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    const bool is_depthwise =
        op.name.find("Depthwise") != std::string_view::npos;
    ASSIGN_OR_RETURN(
        const Convolution convolution,
        Convolution::Create(
            is_depthwise ? Filter::kDepthwise : Filter::kOrdinary, spec.attrs));
    return std::make_unique<CudnnConvolution>(op, spec, convolution);
  }

  CudnnConvolution(const Op& op, const KernelSpec& spec,
                   const Convolution& convolution)
      : GpuKernel(op, spec), convolution_(convolution), weights_(spec) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    // By Operand.
    std::array<Shape, 3> shapes = {call.input(0).shape(),
                                   call.input(1).shape()};
    if (kResult != Result::kY) {
      ASSIGN_OR_RETURN(shapes[kResult], call.OutputShape());
    }
    ASSIGN_OR_RETURN(const Geometry geometry,
                     convolution_.Over(shapes[Result::kX], shapes[Result::kW]));
    shapes[Result::kY] = convolution_.window().Join(geometry.output);
    if (kResult != Result::kY)
      RETURN_IF_ERROR(CheckLikeOutput(call.input(2).shape(), shapes[Result::kY],
                                      "out_backprop"));
    const DType dtype = call.attrs.Type("T");
    const bool is_empty =
        std::ranges::count(shapes, 0, &Shape::num_elements) > 0;
    ASSIGN_OR_RETURN(const Tensor result,
                     is_empty ? ZerosOnGpu(call.gpu, dtype, shapes[kResult])
                              : Convolve(call, geometry, shapes));
    return call.SetOutput(0, Epilogue(call).ApplyTo(call.gpu, result, dtype));
  }

  absl::StatusOr<Tensor> Convolve(const GpuCall& call, const Geometry& geometry,
                                  const std::array<Shape, 3>& shapes) const {
    const Window& window = convolution_.window();
    const ContractionType type =
        ContractionType::Of(call.gpu, call.attrs.Type("T"));
    ASSIGN_OR_RETURN(const SlidingWindow slid,
                     SlidingWindow::Of(window, geometry, type.operands));
    const Region walk = FilterWalk(geometry, !window.channels_first());
    const auto form = [&] {
      return absl::StrCat(type.operands, " filter ", window.channels_first(),
                          " ", geometry.groups);
    };
    const auto pack = [&](const Tensor& filter) -> absl::StatusOr<Tensor> {
      ASSIGN_OR_RETURN(const Tensor packed,
                       Packed(call.gpu, filter, walk, filter.shape()));
      return CastOnGpu(call.gpu, packed, type.operands);
    };
    ASSIGN_OR_RETURN(const Tensor x,
                     kResult == Result::kX
                         ? NewOnGpu(call.gpu, type.operands, slid.bordered)
                         : WithBorder(call.gpu, slid, call.input(0)));
    ASSIGN_OR_RETURN(const Tensor w,
                     kResult == Result::kW
                         ? NewOnGpu(call.gpu, type.operands, shapes[kResult])
                         : weights_.Get(call.gpu, call.input(1), form, pack));
    ASSIGN_OR_RETURN(Tensor y,
                     kResult == Result::kY
                         ? NewOnGpu(call.gpu, type.operands, shapes[kResult])
                         : AlignedAs(call.gpu, type.operands, call.input(2)));
    RETURN_IF_ERROR(
        call.gpu.Call(ConvolutionCall{kResult, slid.x, slid.y, slid.window,
                                      static_cast<int>(geometry.groups),
                                      !window.channels_first(), type.tf32},
                      {x.bytes(), w.bytes(), y.bytes()}));
    if (kResult == Result::kY) return y;
    if (kResult == Result::kX)
      return WithoutBorder(call.gpu, slid, x, type.operands, shapes[kResult]);
    ASSIGN_OR_RETURN(Tensor unpacked,
                     NewOnGpu(call.gpu, type.operands, shapes[kResult]));
    RETURN_IF_ERROR(CopyOnGpu(call.gpu, &w, walk.Packed(), unpacked, walk));
    return unpacked;
  }

  const Convolution convolution_;
  const PreparedWeights weights_;
};

bool EndsInOurKernel(const Attrs& attrs) {
  return !attrs.String("steps").empty() || !attrs.String("activation").empty();
}

template <Result kResult>
constexpr GpuKernelDefinition Convolver(std::string_view op,
                                        std::string_view inputs) {
  return {.op = op,
          .inputs = inputs,
          .factory = CudnnConvolution<kResult>::Create,
          .calls_library = true,
          .flushes = op.ends_with("WithEpilogue") ? EndsInOurKernel : nullptr};
}

// A constant filter is on the device only in cuDNN's order.
constexpr GpuKernelDefinition Forward(std::string_view op) {
  return Convolver<Result::kY>(op, "dad*");
}
constexpr GpuKernelDefinition InputGradient(std::string_view op) {
  return Convolver<Result::kX>(op, "had");
}
constexpr GpuKernelDefinition FilterGradient(std::string_view op) {
  return Convolver<Result::kW>(op, "dhd");
}

const GpuKernelRegistration kKernels = {
    Forward("Conv2D"),
    Forward("Conv3D"),
    Forward("DepthwiseConv2dNative"),
    Forward("_Conv2DWithEpilogue"),
    Forward("_DepthwiseConv2dNativeWithEpilogue"),
    InputGradient("Conv2DBackpropInput"),
    InputGradient("Conv3DBackpropInputV2"),
    InputGradient("DepthwiseConv2dNativeBackpropInput"),
    FilterGradient("Conv2DBackpropFilter"),
    FilterGradient("Conv3DBackpropFilterV2"),
    FilterGradient("DepthwiseConv2dNativeBackpropFilter"),
};

}  // namespace
}  // namespace stepscope
