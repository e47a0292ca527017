// Batch normalisation and its gradient, on cuDNN, or on our own kernels if
// cuDNN refuses. The saved statistics are the
// CPU's, a mean and a variance, so the two ops may be on different devices.

#include <limits>

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/gpu_call.h"

namespace stepscope {
namespace {

using Pass = BatchNormCall::Pass;

// Any layout is [outer, channels, inner], which cuDNN takes as an image.
struct Channels {
  static absl::StatusOr<Channels> Of(const GpuCall& call, const Shape& shape,
                                     Pass pass) {
    if (shape.num_elements() > std::numeric_limits<int>::max())
      return Unimplemented("cuDNN takes fewer than 2^31 elements");
    const int axis =
        static_cast<int>(call.attrs.String("data_format").find('C'));
    const int batch = static_cast<int>(shape[0]);
    const int channels = static_cast<int>(shape[axis]);
    const int pixels = static_cast<int>(
        axis == 1 ? shape.Product(2, shape.rank()) : shape.Product(1, axis));
    const DType given = call.attrs.Type("T");
    // Not every version of cuDNN normalises bfloat16.
    ImageDescriptor x{given == DType::kFloat16 ? given : DType::kFloat32,
                      4,
                      {batch, channels, pixels, 1}};
    x.strides = axis == 1
                    ? std::array{channels * pixels, pixels, 1, 1, 0}
                    : std::array{channels * pixels, 1, channels, channels, 0};
    Shape column = {channels};
    while (column.rank() < shape.rank() - axis) column.Append(1);
    return Channels{{pass, x, call.attrs.Float("epsilon")},
                    AxesBesides(axis, shape.rank()),
                    {channels},
                    column,
                    int64_t{batch} * pixels};
  }

  absl::StatusOr<Tensor> NewVector(GpuQueue& gpu) const {
    return NewOnGpu(gpu, DType::kFloat32, vector);
  }

  // The sum of each channel's values, over `divisor`.
  absl::StatusOr<Tensor> Sums(GpuQueue& gpu, const Tensor& x,
                              int64_t divisor = 1) const {
    return FoldOnGpu(gpu, ScalarOp::kAdd, x, other_axes, DType::kFloat32,
                     vector, divisor);
  }

  BatchNormCall call;
  AxisSet other_axes;
  Shape vector;
  // The shape in which a vector broadcasts over the images.
  Shape column;
  int64_t values_per_channel;
};

constexpr ScalarProgram kSquaredDistance = ProgramOf([](Number x, Number y) {
  const Number distance = x - y;
  return distance * distance;
});

ScalarProgram InverseDeviation(float epsilon) {
  return ProgramOf(
      [=](Number variance) { return 1 / Sqrt(variance + epsilon); });
}

// Does what cuDNN's forward passes do, to the operands of a BatchNormCall.
absl::Status NormaliseWithJobs(GpuQueue& gpu, const Channels& channels,
                               const Tensor& x, const Tensor& y,
                               const Tensor& scale, const Tensor& offset,
                               const Tensor& mean, const Tensor& spread) {
  using enum ScalarOp;
  const float epsilon = channels.call.epsilon;
  const Tensor centre = mean.Reshaped(channels.column);
  Tensor inverse = spread;
  if (channels.call.pass == Pass::kTraining) {
    ASSIGN_OR_RETURN(const Tensor average,
                     channels.Sums(gpu, x, channels.values_per_channel));
    RETURN_IF_ERROR(MapInto(gpu, mean, {{kIdentity}}, {average}));
    ASSIGN_OR_RETURN(const Tensor squares,
                     Map(gpu, kSquaredDistance, {centre, x}));
    ASSIGN_OR_RETURN(const Tensor variance,
                     channels.Sums(gpu, squares, channels.values_per_channel));
    RETURN_IF_ERROR(
        MapInto(gpu, inverse, InverseDeviation(epsilon), {variance}));
  } else {
    ASSIGN_OR_RETURN(inverse, Map(gpu, InverseDeviation(epsilon), {spread}));
  }
  ASSIGN_OR_RETURN(const Tensor gain, Map(gpu, kMul, {scale, inverse}));
  constexpr ScalarProgram kNormalise =
      ProgramOf([](Number x, Number mean, Number gain, Number offset) {
        return (x - mean) * gain + offset;
      });
  return MapInto(gpu, y, kNormalise,
                 {x, centre, gain.Reshaped(channels.column),
                  offset.Reshaped(channels.column)});
}

absl::Status BatchNorm(const GpuCall& call) {
  enum { kX, kScale, kOffset, kMean, kVariance };
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const bool training = call.attrs.Bool("is_training");
  ASSIGN_OR_RETURN(
      const Channels channels,
      Channels::Of(call, shape, training ? Pass::kTraining : Pass::kInference));
  if (call.context.num_outputs() > 5)
    RETURN_IF_ERROR(
        call.SetOutput(5, ZerosOnGpu(call.gpu, DType::kFloat32, {})));
  const DType dtype = call.input(kX).dtype();
  if (shape.num_elements() == 0) {
    ASSIGN_OR_RETURN(
        const Tensor nothing,
        FilledOnGpu(call.gpu, DType::kFloat32, channels.vector, NAN));
    for (int port = 1; port <= 4; ++port) call.context.SetOutput(port, nothing);
    return call.SetOutput(0, NewOnGpu(call.gpu, dtype, shape));
  }
  ASSIGN_OR_RETURN(const Tensor x,
                   AlignedAs(call.gpu, channels.call.x.dtype, call.input(kX)));
  ASSIGN_OR_RETURN(const Tensor y, NewOnGpu(call.gpu, x.dtype(), shape));
  ASSIGN_OR_RETURN(const Tensor scale, Aligned(call.gpu, call.input(kScale)));
  ASSIGN_OR_RETURN(const Tensor offset, Aligned(call.gpu, call.input(kOffset)));
  ASSIGN_OR_RETURN(const Tensor mean,
                   training ? channels.NewVector(call.gpu)
                            : Aligned(call.gpu, call.input(kMean)));
  ASSIGN_OR_RETURN(const Tensor spread,
                   training ? channels.NewVector(call.gpu)
                            : Aligned(call.gpu, call.input(kVariance)));
  const absl::Status called = call.gpu.Call(
      channels.call, {x.bytes(), y.bytes(), scale.bytes(), offset.bytes(),
                      mean.bytes(), spread.bytes()});
  RETURN_IF_ERROR(absl::IsUnimplemented(called)
                      ? NormaliseWithJobs(call.gpu, channels, x, y, scale,
                                          offset, mean, spread)
                      : called);
  ASSIGN_OR_RETURN(const Tensor running_mean,
                   training ? channels.NewVector(call.gpu) : mean);
  ASSIGN_OR_RETURN(const Tensor running_variance,
                   training ? channels.NewVector(call.gpu) : spread);
  if (training) {
    const int64_t count = channels.values_per_channel;
    RETURN_IF_ERROR(
        Launch(call.gpu,
               BatchStatisticsJob{
                   mean.num_elements(), channels.call.epsilon,
                   static_cast<float>(count) / std::max<int64_t>(count - 1, 1),
                   call.attrs.Float("exponential_avg_factor"), ArrayOf(mean),
                   ArrayOf(spread), ArrayOf(call.input(kMean)),
                   ArrayOf(call.input(kVariance)), ArrayOf(running_mean),
                   ArrayOf(running_variance)}));
  }
  int port = 1;
  for (const Tensor* statistic :
       {&running_mean, &running_variance, &mean, &spread})
    call.context.SetOutput(port++, *statistic);
  return call.SetOutput(0, CastOnGpu(call.gpu, y, dtype));
}

enum GradientInput { kDy, kX, kScale, kMean, kVariance };

// With `is_frozen` the statistics do not depend on x, for which cuDNN has no
// call.
absl::Status GradientWithJobs(const GpuCall& call, const Channels& channels,
                              const Tensor& inverse, bool is_frozen) {
  using enum ScalarOp;
  const Tensor& x = call.input(kX);
  const Tensor& dy = call.input(kDy);
  const auto column = [&](const Tensor& vector) {
    return vector.Reshaped(channels.column);
  };
  const Tensor mean = column(call.input(kMean));
  ASSIGN_OR_RETURN(
      const Tensor gain,
      Map(call.gpu, kMul, {call.input(GradientInput::kScale), inverse}));
  ASSIGN_OR_RETURN(const Tensor terms,
                   NewOnGpu(call.gpu, DType::kFloat32, dy.shape()));
  constexpr ScalarProgram kScaleTerm =
      ProgramOf([](Number x, Number mean, Number inverse, Number dy) {
        return (x - mean) * inverse * dy;
      });
  RETURN_IF_ERROR(
      MapInto(call.gpu, terms, kScaleTerm, {x, mean, column(inverse), dy}));
  ASSIGN_OR_RETURN(const Tensor dscale, channels.Sums(call.gpu, terms));
  ASSIGN_OR_RETURN(const Tensor doffset, channels.Sums(call.gpu, dy));
  call.context.SetOutput(1, dscale);
  call.context.SetOutput(2, doffset);
  if (is_frozen)
    return call.SetOutput(0, Map(call.gpu, kMul, {dy, column(gain)}));
  const float share = 1 / static_cast<float>(channels.values_per_channel);
  ASSIGN_OR_RETURN(const Tensor dx, NewOnGpu(call.gpu, dy.dtype(), dy.shape()));
  call.context.SetOutput(0, dx);
  const ScalarProgram gradient =
      ProgramOf([=](Number x, Number mean, Number inverse, Number dy,
                    Number dscale, Number doffset, Number gain) {
        return (dy - ((x - mean) * inverse * dscale + doffset) * share) * gain;
      });
  return MapInto(call.gpu, dx, gradient,
                 {x, mean, column(inverse), dy, column(dscale), column(doffset),
                  column(gain)});
}

absl::Status BatchNormGradient(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(const Channels channels,
                   Channels::Of(call, shape, Pass::kGradient));
  for (const int unused : {3, 4})
    RETURN_IF_ERROR(
        call.SetOutput(unused, NewOnGpu(call.gpu, DType::kFloat32, {0})));
  ASSIGN_OR_RETURN(const Tensor inverse,
                   Map(call.gpu, InverseDeviation(channels.call.epsilon),
                       {call.input(kVariance)}));
  if (!call.attrs.Bool("is_training") || shape.num_elements() == 0)
    return GradientWithJobs(call, channels, inverse, /*is_frozen=*/true);
  ASSIGN_OR_RETURN(const Tensor x,
                   AlignedAs(call.gpu, channels.call.x.dtype, call.input(kX)));
  ASSIGN_OR_RETURN(const Tensor dy,
                   AlignedAs(call.gpu, x.dtype(), call.input(kDy)));
  ASSIGN_OR_RETURN(const Tensor scale, Aligned(call.gpu, call.input(kScale)));
  ASSIGN_OR_RETURN(const Tensor mean, Aligned(call.gpu, call.input(kMean)));
  ASSIGN_OR_RETURN(const Tensor dx, NewOnGpu(call.gpu, x.dtype(), shape));
  ASSIGN_OR_RETURN(
      const Tensor* dscale,
      call.context.AllocateOutput(1, DType::kFloat32, channels.vector));
  ASSIGN_OR_RETURN(
      const Tensor* doffset,
      call.context.AllocateOutput(2, DType::kFloat32, channels.vector));
  const absl::Status called = call.gpu.Call(
      channels.call,
      {x.bytes(), dx.bytes(), scale.bytes(), doffset->bytes(), mean.bytes(),
       inverse.bytes(), dy.bytes(), dscale->bytes()});
  if (absl::IsUnimplemented(called))
    return GradientWithJobs(call, channels, inverse, /*is_frozen=*/false);
  RETURN_IF_ERROR(called);
  return call.SetOutput(0, CastOnGpu(call.gpu, dx, call.input(kX).dtype()));
}

std::string_view RefuseWhatCudnnLacks(const Attrs& attrs) {
  if (attrs.Type(attrs.Find("U") != nullptr ? "U" : "T") != DType::kFloat32)
    return "for statistics that are not float32";
  return attrs.Float("epsilon") > 0 ? "" : "without a positive epsilon";
}

template <absl::Status (*kRun)(const GpuCall&)>
constexpr GpuKernelDefinition Normaliser(std::string_view op) {
  return {.op = op,
          .factory = OnGpu<kRun>,
          .refusal = RefuseWhatCudnnLacks,
          .calls_library = true};
}

const GpuKernelRegistration kKernels = {
    Normaliser<BatchNorm>("FusedBatchNorm"),
    Normaliser<BatchNorm>("FusedBatchNormV2"),
    Normaliser<BatchNorm>("FusedBatchNormV3"),
    Normaliser<BatchNormGradient>("FusedBatchNormGrad"),
    Normaliser<BatchNormGradient>("FusedBatchNormGradV2"),
    Normaliser<BatchNormGradient>("FusedBatchNormGradV3"),
};

}  // namespace
}  // namespace stepscope
