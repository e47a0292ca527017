// Finds the state that a dataset uses, but that no saved form of it includes.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_OUTSIDE_STATE_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_OUTSIDE_STATE_H_

#include "absl/status/status.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Fails, and names the op, if a function of the dataset or of its inputs uses
// such state.
absl::Status CheckNoOutsideState(const Tensor& dataset);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_OUTSIDE_STATE_H_
