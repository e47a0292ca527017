// Runs each GPU kernel against its CPU twin: what `stepscope doctor` reports.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_H_

#include "runtime/kernels/gpu/twins.h"

namespace stepscope {

// Runs an op as a compiled program; see executor/regions/evaluate_compiled.h.
using CompiledEvaluator = absl::StatusOr<std::vector<Tensor>> (*)(
    const std::shared_ptr<Gpu>&, const Op&, const Attrs&,
    absl::Span<const Tensor>, const StepResources&, const KernelHost*,
    std::vector<std::string>& fallbacks);

inline constexpr DType kCheckedTypes[] = {DType::kFloat32, DType::kFloat16,
                                          DType::kBFloat16, DType::kFloat64};

// Checks each kernel in those of the dtypes that it takes. A kernel that fails
// is a comparison with a fault. With `compiled`, each case runs through that
// function, and not on its simple kernel.
std::vector<TwinComparison> CheckGpuKernels(
    const std::shared_ptr<Gpu>& gpu, const StepResources& resources,
    CompiledEvaluator compiled = nullptr,
    absl::Span<const DType> dtypes = kCheckedTypes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_H_
