// Lets the CPU's layout kernels move elements that are on a GPU, so that Slice,
// Pad and the like are written once for both devices.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_DEVICE_COPIER_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_DEVICE_COPIER_H_

#include "runtime/core/tensor.h"
#include "runtime/kernels/array/region.h"

namespace stepscope {

class DeviceCopier {
 public:
  virtual ~DeviceCopier() = default;

  // A null source is all zeros. The copier keeps any error, and fails the node.
  virtual void Copy(const Tensor* source, const Region& from, Tensor& target,
                    const Region& to) = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_DEVICE_COPIER_H_
