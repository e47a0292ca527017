// Checks the string inputs with which ops name files and stored tensors.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IO_TEXT_INPUTS_H_
#define STEPSCOPE_RUNTIME_KERNELS_IO_TEXT_INPUTS_H_

#include <string>
#include <string_view>

#include "runtime/ops/op.h"

namespace stepscope {

// Returns the string of a tensor that must have exactly one element. Here and
// below, `what` names the input in the error.
inline absl::StatusOr<std::string_view> OneText(const Tensor& tensor,
                                                std::string_view what) {
  if (tensor.num_elements() == 1) return *tensor.data<std::string>();
  return InvalidArgument(what, " must be one string, but its shape is ",
                         tensor.shape());
}

// Returns the strings of a vector that must have a string for each of `count`
// tensors.
inline absl::StatusOr<absl::Span<const std::string>> TextPerTensor(
    const Tensor& tensor, int count, std::string_view what) {
  if (tensor.shape() == Shape{count}) return tensor.values<std::string>();
  return InvalidArgument(what, " must have the shape ", Shape{count},
                         ", one for each tensor, not ", tensor.shape());
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IO_TEXT_INPUTS_H_
