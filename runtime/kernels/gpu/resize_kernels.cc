// Resizing images, and its gradients, on a GPU.

#include "runtime/kernels/gpu/index_kernels.h"
#include "runtime/kernels/gpu/resize_tables.h"

namespace stepscope {
namespace {

using enum InputPlace;

// `pixels` is on the host.
absl::StatusOr<Tensor> Picked(GpuQueue& gpu, const Tensor& images,
                              const Tensor& pixels, int axis) {
  ASSIGN_OR_RETURN(const Tensor indices, gpu.OnDevice(pixels));
  return GatherOnGpu(gpu, images, indices, axis, 0);
}

// Uploads weights, in the shape that broadcasts over the axes after `axis`.
absl::StatusOr<Tensor> WeightsAlong(GpuQueue& gpu, const Tensor& weights,
                                    int axis) {
  Shape shape = weights.shape();
  shape.Append(Dims(3 - axis, 1));
  return gpu.OnDevice(weights.Reshaped(shape));
}

absl::StatusOr<Tensor> Blended(GpuQueue& gpu, const Tensor& images,
                               const ResizeTaps& taps, int axis) {
  ASSIGN_OR_RETURN(const Tensor low, Picked(gpu, images, taps.low, axis));
  ASSIGN_OR_RETURN(const Tensor high, Picked(gpu, images, taps.high, axis));
  ASSIGN_OR_RETURN(const Tensor weights, WeightsAlong(gpu, taps.weights, axis));
  ASSIGN_OR_RETURN(Tensor blended, NewOnGpu(gpu, DType::kFloat32, low.shape()));
  RETURN_IF_ERROR(MapInto(gpu, blended, kBlend, {low, high, weights}));
  return blended;
}

template <Resizing kMethod>
absl::Status Resize(const GpuCall& call) {
  constexpr bool kBlends = kMethod == Resizing::kBilinear;
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  Tensor images = call.input(0);
  if (images.dtype() == DType::kBool) return UnsupportedDType(images.dtype());
  // Blending with a weight of 0 would turn infinities into NaN.
  if (kBlends && shape == images.shape())
    return call.SetOutput(0, CastOnGpu(call.gpu, images, DType::kFloat32));
  for (const int axis : {2, 1}) {
    ASSIGN_OR_RETURN(
        const ResizeTaps taps,
        ResizeTaps::Of(kMethod, call.attrs, images.dim(axis), shape[axis]));
    ASSIGN_OR_RETURN(images, kBlends
                                 ? Blended(call.gpu, images, taps, axis)
                                 : Picked(call.gpu, images, taps.low, axis));
  }
  return call.SetOutput(0, images);
}

template <Resizing kMethod>
absl::Status ResizeGradient(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(Tensor sums,
                   CastOnGpu(call.gpu, call.input(0), DType::kFloat32));
  for (const int axis : {1, 2}) {
    ASSIGN_OR_RETURN(
        const ResizeTerms terms,
        ResizeTerms::Of(kMethod, call.attrs, shape[axis], sums.dim(axis)));
    ASSIGN_OR_RETURN(const Tensor picked,
                     Picked(call.gpu, sums, terms.pixels, axis));
    ASSIGN_OR_RETURN(const Tensor weights,
                     WeightsAlong(call.gpu, terms.weights, axis));
    RETURN_IF_ERROR(
        MapInto(call.gpu, picked, {{ScalarOp::kMul}}, {picked, weights}));
    const AxisSet of_terms = AxisSet().set(axis + 1);
    ASSIGN_OR_RETURN(
        sums,
        FoldOnGpu(call.gpu, ScalarOp::kAdd, picked, of_terms, DType::kFloat32,
                  ReducedShape(picked.shape(), of_terms, /*keep_dims=*/false)));
  }
  return call.SetOutput(0, CastOnGpu(call.gpu, sums, call.attrs.Type("T")));
}

using enum Resizing;

const GpuKernelRegistration kKernels = {
    {"ResizeBilinear",
     {kDevice, kHost},
     OnGpu<Resize<kBilinear>>,
     /*takes_integers=*/true},
    WithFloat64({"ResizeNearestNeighbor",
                 {kDevice, kHost},
                 OnGpu<Resize<kNearest>>,
                 /*takes_integers=*/true}),
    {"ResizeBilinearGrad",
     {kDevice, kAnywhere},
     OnGpu<ResizeGradient<kBilinear>>},
    {"ResizeNearestNeighborGrad",
     {kDevice, kHost},
     OnGpu<ResizeGradient<kNearest>>},
};

}  // namespace
}  // namespace stepscope
