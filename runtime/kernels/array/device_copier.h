// Lets the kernels of layout ops run on a GPU unchanged: they move elements
// only through strided_copy.h, which hands a target on a device to this.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_DEVICE_COPIER_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_DEVICE_COPIER_H_

#include <utility>

#include "runtime/core/tensor.h"
#include "runtime/kernels/array/region.h"

namespace stepscope {

// It serves the thread that made it, for as long as it lives.
class DeviceCopier {
 public:
  DeviceCopier() : outer_(std::exchange(current_, this)) {}
  DeviceCopier(const DeviceCopier&) = delete;
  DeviceCopier& operator=(const DeviceCopier&) = delete;
  virtual ~DeviceCopier() { current_ = outer_; }

  static DeviceCopier& Current() { return *current_; }

  // A null source is all zeros. The copier keeps any error, and fails the node.
  virtual void Copy(const Tensor* source, const Region& from, Tensor& target,
                    const Region& to) = 0;

 private:
  static inline thread_local DeviceCopier* current_ = nullptr;

  DeviceCopier* const outer_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_DEVICE_COPIER_H_
