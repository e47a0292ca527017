// Gives an image the border that a SlidingWindow asks for, and takes it off.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_BORDERED_IMAGES_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_BORDERED_IMAGES_H_

#include "runtime/kernels/gpu/call_arguments.h"
#include "runtime/kernels/gpu/gpu_math.h"

namespace stepscope {

// In the window's dtype, and aligned for a library.
inline absl::StatusOr<Tensor> WithBorder(GpuQueue& gpu,
                                         const SlidingWindow& slid,
                                         const Tensor& image) {
  ASSIGN_OR_RETURN(const Tensor cast, CastOnGpu(gpu, image, slid.x.dtype));
  if (!slid.has_border) return Aligned(gpu, cast);
  ASSIGN_OR_RETURN(Tensor bordered,
                   ZerosOnGpu(gpu, cast.dtype(), slid.bordered));
  RETURN_IF_ERROR(
      CopyOnGpu(gpu, &cast, slid.interior.Packed(), bordered, slid.interior));
  return bordered;
}

inline absl::StatusOr<Tensor> WithoutBorder(GpuQueue& gpu,
                                            const SlidingWindow& slid,
                                            const Tensor& bordered, DType dtype,
                                            const Shape& shape) {
  ASSIGN_OR_RETURN(const Tensor image,
                   Packed(gpu, bordered, slid.interior, shape));
  return CastOnGpu(gpu, image, dtype);
}

inline absl::StatusOr<Tensor> AlignedAs(GpuQueue& gpu, DType dtype,
                                        const Tensor& tensor) {
  ASSIGN_OR_RETURN(const Tensor cast, CastOnGpu(gpu, tensor, dtype));
  return Aligned(gpu, cast);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_BORDERED_IMAGES_H_
