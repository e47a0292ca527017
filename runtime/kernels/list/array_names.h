// The handles of the first two versions of TensorArray, which are strings. In
// the first version, an old-style variable holds the string.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_ARRAY_NAMES_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_ARRAY_NAMES_H_

#include "runtime/ops/kernel_host.h"

namespace stepscope {

// Both take a resource tensor that holds an array, and return a new handle for
// it. The array lives as long as the handle does, and until the next is made.
absl::StatusOr<Tensor> NameOfArray(Tensor array, const KernelHost& host);
absl::StatusOr<Tensor> ReferenceToArray(Tensor array, const KernelHost& host);

// Takes either kind of handle, and returns the resource tensor.
absl::StatusOr<Tensor> FindArray(const Tensor& handle, const KernelHost& host);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_ARRAY_NAMES_H_
