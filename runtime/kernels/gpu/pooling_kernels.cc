// Pooling and its gradients, on cuDNN.

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/gpu_call.h"
#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/pooling.h"

namespace stepscope {
namespace {

// Not every version of cuDNN pools bfloat16.
DType PoolingType(DType dtype) {
  return dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

absl::StatusOr<Tensor> Pool(bool is_max, const SlidingWindow& slid,
                            const Tensor& bordered, const Shape& shape) {
  ASSIGN_OR_RETURN(Tensor y, NewOnGpu(slid.y.dtype, shape));
  RETURN_IF_ERROR(GpuScope::CurrentGpu().Call(
      PoolingCall{is_max, /*is_gradient=*/false, slid.x, slid.y, slid.window},
      {bordered.bytes(), y.bytes()}));
  return y;
}

// cuDNN counts a border of zeros in an average. Dividing by the average of an
// image of ones takes it out again.
absl::StatusOr<Tensor> WithoutBordersShare(const Window& window,
                                           Geometry geometry,
                                           const Tensor& pooled) {
  geometry.input.batch = geometry.output.batch = 1;
  geometry.input.channels = geometry.output.channels = 1;
  ASSIGN_OR_RETURN(const SlidingWindow slid,
                   SlidingWindow::Of(window, geometry, DType::kFloat32));
  if (!slid.has_border) return pooled;
  ASSIGN_OR_RETURN(Tensor ones, FilledOnGpu(DType::kFloat32,
                                            window.Join(geometry.input), 1));
  ASSIGN_OR_RETURN(ones, WithBorder(slid, ones));
  ASSIGN_OR_RETURN(const Tensor covered, Pool(/*is_max=*/false, slid, ones,
                                              window.Join(geometry.output)));
  return Map(ScalarOp::kDiv, {pooled, covered});
}

template <bool kIsMax, bool kIsGradient>
class CudnnPooling final : public GpuKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(spec.attrs));
    return std::make_unique<CudnnPooling>(op, spec, pooling);
  }

  CudnnPooling(const Op& op, const KernelSpec& spec, Pooling pooling)
      : GpuKernel(op, spec), pooling_(std::move(pooling)) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
    const Window& window = pooling_.window();
    ASSIGN_OR_RETURN(const Geometry geometry,
                     pooling_.Over(kIsGradient ? shape : call.input(0).shape(),
                                   Operands(call.context)));
    const DType dtype = call.attrs.Type("T");
    const Shape pooled = window.Join(geometry.output);
    // The last input is the image, or else the gradient.
    const Tensor& last = call.input(call.context.num_inputs() - 1);
    if (kIsGradient)
      RETURN_IF_ERROR(CheckLikeOutput(last.shape(), pooled, "the gradient"));
    if (pooled.num_elements() == 0)
      return call.SetOutput(0, ZerosOnGpu(dtype, shape));
    ASSIGN_OR_RETURN(const SlidingWindow slid,
                     SlidingWindow::Of(window, geometry, PoolingType(dtype)));

    // An average's gradient depends on no image, but cuDNN wants to be given
    // one.
    ASSIGN_OR_RETURN(
        const Tensor x,
        kIsGradient && !kIsMax
            ? ZerosOnGpu(slid.x.dtype, slid.bordered)
            : WithBorder(slid, call.input(0), kIsMax ? -INFINITY : 0));
    // As on the CPU, a gradient trusts the image and not the output it is
    // given.
    ASSIGN_OR_RETURN(const Tensor y, Pool(kIsMax, slid, x, pooled));
    ASSIGN_OR_RETURN(Tensor scaled,
                     kIsGradient ? AlignedAs(slid.y.dtype, last) : y);
    if (!kIsMax) {
      ASSIGN_OR_RETURN(scaled, WithoutBordersShare(window, geometry, scaled));
    }
    if (!kIsGradient) return call.SetOutput(0, CastOnGpu(scaled, dtype));

    ASSIGN_OR_RETURN(const Tensor dx, NewOnGpu(slid.x.dtype, slid.bordered));
    RETURN_IF_ERROR(GpuScope::CurrentGpu().Call(
        PoolingCall{kIsMax, /*is_gradient=*/true, slid.x, slid.y, slid.window},
        {x.bytes(), y.bytes(), dx.bytes(), scaled.bytes()}));
    return call.SetOutput(0, WithoutBorder(slid, dx, dtype, shape));
  }

  const Pooling pooling_;
};

std::string_view RefuseChannelWindows(const Attrs& attrs) {
  const bool channels_last = attrs.String("data_format").ends_with('C');
  return channels_last && attrs.Ints("ksize").back() != 1
             ? "for a window across channels"
             : "";
}

template <bool kIsMax, bool kIsGradient>
constexpr GpuKernelDefinition Pooler(std::string_view op) {
  return {.op = op,
          .inputs = kIsGradient && !kIsMax ? "hd" : "d*",
          .factory = CudnnPooling<kIsMax, kIsGradient>::Create,
          .refusal = RefuseChannelWindows};
}

const GpuKernelRegistration kKernels = {
    Pooler<true, false>("MaxPool"),    Pooler<true, false>("MaxPool3D"),
    Pooler<false, false>("AvgPool"),   Pooler<false, false>("AvgPool3D"),
    Pooler<true, true>("MaxPoolGrad"), Pooler<false, true>("AvgPoolGrad"),
};

}  // namespace
}  // namespace stepscope
