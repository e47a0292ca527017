// The other ways to compute a stateless node whose call a library refuses: in
// float32 on the GPU if the node is in 16 bits, and otherwise on the CPU.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_SUBSTITUTES_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_SUBSTITUTES_H_

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/ops/gpu_registry.h"

namespace stepscope {

// Thread-safe. It makes each kernel when that is first needed.
class Substitutes {
 public:
  Substitutes(const Op& op, const GpuKernelDefinition& definition,
              const KernelSpec& spec);

  // Runs on the inputs of the kernel that was refused, and
  // sets its outputs. Those of the CPU stay in main memory, which `host`
  // allocates.
  absl::Status Run(const absl::Status& refusal, KernelContext& context,
                   const StepResources& host) const;

 private:
  using Outputs = absl::StatusOr<std::vector<Tensor>>;

  Outputs RunInFloat32(const KernelContext& context) const;
  Outputs RunOnCpu(const absl::Status& refusal, const KernelContext& context,
                   const StepResources& host) const;

  const Op& op_;
  const GpuKernelFactory factory_;
  const Attrs attrs_;
  const std::string node_name_;
  const std::vector<const Tensor*> no_constants_;

  mutable std::mutex mutex_;
  mutable std::unique_ptr<Kernel> in_float32_;
  mutable std::unique_ptr<Kernel> on_cpu_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_SUBSTITUTES_H_
