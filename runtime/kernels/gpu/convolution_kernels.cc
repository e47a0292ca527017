// Convolution and its two gradients, on cuDNN.

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/gpu_contraction.h"
#include "runtime/kernels/nn/convolution.h"
#include "runtime/kernels/nn/gradient_shapes.h"

namespace stepscope {
namespace {

using enum InputPlace;

using Result = ConvolutionCall::Operand;

// The inputs are the image and the filter, or the sizes of the one that is the
// result. For a gradient, that of the output comes third.
template <Result kResult>
class CudnnConvolution final : public GpuContraction {
 public:
  template <Filter kKind>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const ContractionDescriptor descriptor,
                     ContractionDescriptor::Parse(spec.attrs));

    ASSIGN_OR_RETURN(const Convolution convolution,
                     Convolution::Create(kKind, spec.attrs));
    return std::make_unique<CudnnConvolution>(op, spec, descriptor,
                                              convolution);
  }

  CudnnConvolution(const Op& op, const KernelSpec& spec,
                   const ContractionDescriptor& descriptor,
                   const Convolution& convolution)
      : GpuContraction(op, spec, descriptor), convolution_(convolution) {}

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
    return SetResult(call, result);
  }

  absl::StatusOr<Tensor> Convolve(const GpuCall& call, const Geometry& geometry,
                                  const std::array<Shape, 3>& shapes) const {
    const Window& window = convolution_.window();
    const ContractionDescriptor descriptor = DescriptorOn(call.gpu);
    const DType type = descriptor.operand_type;
    ASSIGN_OR_RETURN(const SlidingWindow slid,
                     SlidingWindow::Of(window, geometry, type));
    const Region walk = FilterWalk(geometry, !window.channels_first());
    const auto form = [&] {
      return absl::StrCat(type, " filter ", window.channels_first(), " ",
                          geometry.groups);
    };
    const auto pack = [&](const Tensor& filter) -> absl::StatusOr<Tensor> {
      ASSIGN_OR_RETURN(const Tensor packed,
                       Packed(call.gpu, filter, walk, filter.shape()));
      return CastOnGpu(call.gpu, packed, type);
    };
    ASSIGN_OR_RETURN(const Tensor x,
                     kResult == Result::kX
                         ? NewOnGpu(call.gpu, type, slid.bordered)
                         : WithBorder(call.gpu, slid, call.input(0)));
    ASSIGN_OR_RETURN(const Tensor w,
                     kResult == Result::kW
                         ? NewOnGpu(call.gpu, type, shapes[kResult])
                         : PreparedWeights(call, form, pack));
    ASSIGN_OR_RETURN(Tensor y, kResult == Result::kY
                                   ? NewOnGpu(call.gpu, type, shapes[kResult])
                                   : AlignedAs(call.gpu, type, call.input(2)));
    RETURN_IF_ERROR(call.gpu.Call(
        ConvolutionCall{kResult, slid.x, slid.y, slid.window,
                        static_cast<int>(geometry.groups),
                        !window.channels_first(), descriptor.allows_tf32},
        {x.bytes(), w.bytes(), y.bytes()}));
    if (kResult == Result::kY) return y;
    if (kResult == Result::kX)
      return WithoutBorder(call.gpu, slid, x, type, shapes[kResult]);
    ASSIGN_OR_RETURN(Tensor unpacked,
                     NewOnGpu(call.gpu, type, shapes[kResult]));
    RETURN_IF_ERROR(CopyOnGpu(call.gpu, &w, walk.Packed(), unpacked, walk));
    return unpacked;
  }

  const Convolution convolution_;
};

template <Result kResult, Filter kKind>
constexpr GpuKernelDefinition CudnnKernel(std::string_view op,
                                          InputPlaces inputs) {
  return {.op = op,
          .inputs = inputs,
          .factory = CudnnConvolution<kResult>::template Create<kKind>,
          .calls_library = true,
          .flushes = GpuContraction::Flushes,
          .takes_float64 = true};
}

// A constant filter is on the device only in cuDNN's order.
template <Filter kKind = Filter::kOrdinary>
constexpr GpuKernelDefinition Forward(std::string_view op) {
  return CudnnKernel<Result::kY, kKind>(
      op, {kDevice, kAnywhere, AnyNumber(kDevice)});
}
template <Filter kKind = Filter::kOrdinary>
constexpr GpuKernelDefinition InputGradient(std::string_view op) {
  return CudnnKernel<Result::kX, kKind>(op, {kHost, kAnywhere, kDevice});
}
template <Filter kKind = Filter::kOrdinary>
constexpr GpuKernelDefinition FilterGradient(std::string_view op) {
  return CudnnKernel<Result::kW, kKind>(op, {kDevice, kHost, kDevice});
}

const GpuKernelRegistration kKernels = {
    Forward("Conv2D"),
    Forward("Conv3D"),
    Forward<Filter::kDepthwise>("DepthwiseConv2dNative"),
    Forward("_Conv2DWithEpilogue"),
    Forward<Filter::kDepthwise>("_DepthwiseConv2dNativeWithEpilogue"),
    InputGradient("Conv2DBackpropInput"),
    InputGradient("Conv3DBackpropInputV2"),
    InputGradient<Filter::kDepthwise>("DepthwiseConv2dNativeBackpropInput"),
    FilterGradient("Conv2DBackpropFilter"),
    FilterGradient("Conv3DBackpropFilterV2"),
    FilterGradient<Filter::kDepthwise>("DepthwiseConv2dNativeBackpropFilter"),
};

}  // namespace
}  // namespace stepscope
