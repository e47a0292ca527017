// Describes an image tensor to oneDNN.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_IMAGE_LAYOUT_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_IMAGE_LAYOUT_H_

#include "runtime/devices/cpu/onednn.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {

inline dnnl::memory::desc ImageLayout(const Window& window,
                                      const ImageDims& dims) {
  return StridedFloats(
      window.Listed(dims),
      window.Listed(window.Split(RowMajorStrides(window.Join(dims)))));
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_IMAGE_LAYOUT_H_
