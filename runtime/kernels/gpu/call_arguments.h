// From an op's shapes and attributes to the arguments of cuBLASLt and cuDNN.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_CALL_ARGUMENTS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_CALL_ARGUMENTS_H_

#include "runtime/devices/gpu/jobs/library_arguments.h"
#include "runtime/kernels/array/region.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {

absl::StatusOr<ImageDescriptor> ImageOf(const Window& window,
                                        const ImageDims& dims, DType dtype);

// cuDNN pads both sides of an axis alike. Where that gives another result than
// TensorFlow's padding, the image gets the difference as a border first.
struct SlidingWindow {
  // Neither image is empty.
  static absl::StatusOr<SlidingWindow> Of(const Window& window,
                                          const Geometry& geometry,
                                          DType dtype);

  bool has_border = false;
  // Of the image with its border, and where the image itself lies in that.
  Shape bordered;
  Region interior;

  ImageDescriptor x;
  ImageDescriptor y;
  WindowDescriptor window;
};

// The walk over TensorFlow's filter, [window..., channels of a group, outputs],
// that gives its elements in cuDNN's order.
Region FilterWalk(const Geometry& geometry, bool channels_last);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_CALL_ARGUMENTS_H_
