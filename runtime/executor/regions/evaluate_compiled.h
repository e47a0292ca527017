// Runs one op as a compiled program, outside any plan, so that its rule and the
// kernels that are generated for it can be compared with the CPU.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_EVALUATE_COMPILED_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_EVALUATE_COMPILED_H_

#include <memory>
#include <string>
#include <vector>

#include "runtime/ops/registry.h"

namespace stepscope {

class Gpu;

// Like EvaluateOnGpu in kernels/gpu/twins.h. Whatever runs a slower way adds a
// sentence to `fallbacks`. If the op cannot be compiled, its simple kernel
// gives the results.
absl::StatusOr<std::vector<Tensor>> EvaluateCompiled(
    const std::shared_ptr<Gpu>& gpu, const Op& op, const Attrs& attrs,
    absl::Span<const Tensor> inputs, const StepResources& resources,
    const KernelHost* host, std::vector<std::string>& fallbacks);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_EVALUATE_COMPILED_H_
