// Runs one op outside any plan: for constant folding, and for kernels that are
// made of other ops.

#ifndef STEPSCOPE_RUNTIME_OPS_EVALUATE_H_
#define STEPSCOPE_RUNTIME_OPS_EVALUATE_H_

#include <string_view>
#include <vector>

#include "runtime/ops/kernel.h"

namespace stepscope {

// Makes the op's CPU kernel and runs it once. Attributes that the inputs
// decide, or that have a default, may be left out. The inputs are not changed.
// A stateful op needs a host.
absl::StatusOr<std::vector<Tensor>> Evaluate(std::string_view op,
                                             const Attrs& attrs,
                                             absl::Span<const Tensor> inputs,
                                             const StepResources& resources,
                                             const KernelHost* host = nullptr);

// Makes the CPU kernel of a stateless op, for RunKernel. `constant_inputs` and
// `shared_weights` are optional, and mean the same as in KernelSpec.
absl::StatusOr<std::unique_ptr<Kernel>> MakeKernel(
    std::string_view op, const Attrs& attrs,
    absl::Span<const DType> input_types,
    absl::Span<const Tensor* const> constant_inputs = {},
    std::shared_ptr<SharedWeights> shared_weights = nullptr);

// Runs a kernel from MakeKernel. The kernel may overwrite an input whose
// elements no other tensor shares.
absl::StatusOr<std::vector<Tensor>> RunKernel(const Kernel& kernel,
                                              std::vector<Tensor> inputs,
                                              int num_outputs,
                                              const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_EVALUATE_H_
