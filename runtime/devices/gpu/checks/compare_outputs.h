// Compares two sets of tensors on the GPU, so that only a few counts move to
// the host.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_COMPARE_OUTPUTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_COMPARE_OUTPUTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"
#include "runtime/devices/gpu/checks/tolerances.h"

namespace stepscope {

class Gpu;

struct OutputComparison {
  bool agrees = false;
  // Whether at least a quarter of the expected elements are finite.
  bool is_informative = false;
};

// Waits for the GPU, and returns a comparison for each pair.
absl::StatusOr<std::vector<OutputComparison>> CompareOutputs(
    Gpu& gpu, absl::Span<const Tensor> expected,
    absl::Span<const Tensor> actual, absl::Span<const Tolerance> tolerances);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_COMPARE_OUTPUTS_H_
