// Pooling and its gradients: averages on cuDNN, and maxima on our own kernels.

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/index_kernels.h"
#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/pooling.h"

namespace stepscope {
namespace {

using enum InputPlace;

// Not every version of cuDNN pools bfloat16.
DType PoolingType(DType dtype) {
  return dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

absl::StatusOr<Tensor> Average(GpuQueue& gpu, const SlidingWindow& slid,
                               const Tensor& bordered, const Shape& shape) {
  ASSIGN_OR_RETURN(Tensor y, NewOnGpu(gpu, slid.y.dtype, shape));
  RETURN_IF_ERROR(
      gpu.Call(PoolingCall{/*is_gradient=*/false, slid.x, slid.y, slid.window},
               {bordered.bytes(), y.bytes()}));
  return y;
}

// cuDNN counts a border of zeros in an average. Dividing by the average of an
// image of ones takes it out again.
absl::StatusOr<Tensor> WithoutBordersShare(GpuQueue& gpu, const Window& window,
                                           Geometry geometry,
                                           const Tensor& pooled) {
  geometry.input.batch = geometry.output.batch = 1;
  geometry.input.channels = geometry.output.channels = 1;
  ASSIGN_OR_RETURN(const SlidingWindow slid,
                   SlidingWindow::Of(window, geometry, DType::kFloat32));
  if (!slid.has_border) return pooled;
  ASSIGN_OR_RETURN(Tensor ones, FilledOnGpu(gpu, DType::kFloat32,
                                            window.Join(geometry.input), 1));
  ASSIGN_OR_RETURN(ones, WithBorder(gpu, slid, ones));
  ASSIGN_OR_RETURN(const Tensor covered,
                   Average(gpu, slid, ones, window.Join(geometry.output)));
  return Map(gpu, ScalarOp::kDiv, {pooled, covered});
}

absl::StatusOr<Tensor> AveragePool(GpuQueue& gpu, const Window& window,
                                   const Geometry& geometry,
                                   const Tensor& image) {
  ASSIGN_OR_RETURN(
      const SlidingWindow slid,
      SlidingWindow::Of(window, geometry, PoolingType(image.dtype())));
  ASSIGN_OR_RETURN(const Tensor x, WithBorder(gpu, slid, image));
  ASSIGN_OR_RETURN(Tensor y,
                   Average(gpu, slid, x, window.Join(geometry.output)));
  ASSIGN_OR_RETURN(y, WithoutBordersShare(gpu, window, geometry, y));
  return CastOnGpu(gpu, y, image.dtype());
}

absl::StatusOr<Tensor> AverageGradient(GpuQueue& gpu, const Window& window,
                                       const Geometry& geometry,
                                       const Tensor& gradient) {
  ASSIGN_OR_RETURN(
      const SlidingWindow slid,
      SlidingWindow::Of(window, geometry, PoolingType(gradient.dtype())));
  // It depends on no image, but cuDNN wants to be given one.
  ASSIGN_OR_RETURN(const Tensor x,
                   ZerosOnGpu(gpu, slid.x.dtype, slid.bordered));
  ASSIGN_OR_RETURN(const Tensor y,
                   ZerosOnGpu(gpu, slid.y.dtype, gradient.shape()));
  ASSIGN_OR_RETURN(Tensor dy, AlignedAs(gpu, slid.y.dtype, gradient));
  ASSIGN_OR_RETURN(dy, WithoutBordersShare(gpu, window, geometry, dy));
  ASSIGN_OR_RETURN(const Tensor dx, NewOnGpu(gpu, slid.x.dtype, slid.bordered));
  RETURN_IF_ERROR(
      gpu.Call(PoolingCall{/*is_gradient=*/true, slid.x, slid.y, slid.window},
               {x.bytes(), y.bytes(), dx.bytes(), dy.bytes()}));
  return WithoutBorder(gpu, slid, dx, gradient.dtype(),
                       window.Join(geometry.input));
}

absl::StatusOr<Tensor> Maxima(GpuQueue& gpu, const Window& window,
                              const Geometry& geometry, const Tensor& image,
                              bool gives_places) {
  ASSIGN_OR_RETURN(Tensor output,
                   NewOnGpu(gpu, gives_places ? DType::kInt64 : image.dtype(),
                            window.Join(geometry.output)));
  WindowMaxJob job{
      .count = output.num_elements(),
      .inner = window.channels_first() ? 1 : geometry.input.channels,
      .gives_places = gives_places,
      .input = ArrayOf(image),
      .output = ArrayOf(output)};
  const Sweep& sweep = geometry.sweep;
  for (int axis = 0; axis < 3; ++axis) {
    job.axes[axis] = {geometry.input.size[axis], geometry.output.size[axis],
                      sweep.window[axis], sweep.stride[axis],
                      sweep.pad_before[axis]};
  }
  RETURN_IF_ERROR(Launch(gpu, job));
  return output;
}

absl::StatusOr<Tensor> MaxGradient(GpuQueue& gpu, const Window& window,
                                   const Geometry& geometry,
                                   const Tensor& image,
                                   const Tensor& gradient) {
  ASSIGN_OR_RETURN(const Tensor places,
                   Maxima(gpu, window, geometry, image, /*gives_places=*/true));
  ASSIGN_OR_RETURN(const Tensor sums,
                   ZerosOnGpu(gpu, DType::kFloat32, {image.num_elements()}));
  RETURN_IF_ERROR(ScatterOnGpu(gpu, ScatterJob::Mode::kAdd, ScatterForm::kRows,
                               places, gradient, sums));
  return CastOnGpu(gpu, sums.Reshaped(image.shape()), gradient.dtype());
}

template <bool kIsMax, bool kIsGradient>
class GpuPooling final : public GpuKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(spec.attrs));
    return std::make_unique<GpuPooling>(op, spec, pooling);
  }

  GpuPooling(const Op& op, const KernelSpec& spec, Pooling pooling)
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
      return call.SetOutput(0, ZerosOnGpu(call.gpu, dtype, shape));
    if (!kIsMax)
      return call.SetOutput(0, (kIsGradient ? AverageGradient : AveragePool)(
                                   call.gpu, window, geometry, last));
    // As on the CPU, a gradient trusts the image and not the output it is
    // given.
    return call.SetOutput(
        0,
        kIsGradient
            ? MaxGradient(call.gpu, window, geometry, call.input(0), last)
            : Maxima(call.gpu, window, geometry, last, /*gives_places=*/false));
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
          .inputs = kIsGradient && !kIsMax ? InputPlaces{kHost, kDevice}
                                           : InputPlaces{AnyNumber(kDevice)},
          .factory = GpuPooling<kIsMax, kIsGradient>::Create,
          .refusal = RefuseChannelWindows,
          .calls_library = !kIsMax,
          .flushes = kIsMax ? AlwaysFlushes : nullptr};
}

const GpuKernelRegistration kKernels = {
    Pooler<true, false>("MaxPool"),    Pooler<true, false>("MaxPool3D"),
    Pooler<false, false>("AvgPool"),   Pooler<false, false>("AvgPool3D"),
    Pooler<true, true>("MaxPoolGrad"), Pooler<false, true>("AvgPoolGrad"),
};

}  // namespace
}  // namespace stepscope
