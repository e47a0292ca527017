// Compares a GPU kernel with its CPU twin.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_TWINS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_TWINS_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/devices/gpu/gpu.h"
#include "runtime/ops/gpu_registry.h"

namespace stepscope {

struct TwinComparison {
  std::string name;
  std::string op;
  std::string device;
  // The largest difference, relative to the largest of the CPU's values.
  double difference = 0;
  double tolerance = 0;
  // Empty if they agree.
  std::string fault;
  // Whether the GPU was to run a compiled program, and what it then ran a
  // slower way.
  bool compiled = false;
  std::vector<std::string> fallbacks;
};

// What rounding and another order of summation can explain.
double ToleranceOf(DType dtype, MatMulPrecision precision);

// The same for results that were computed in float64 throughout.
inline constexpr double kFloat64Tolerance = 1e-10;

// The tensors are on the host. Objects are not compared.
TwinComparison CompareTwins(absl::Span<const Tensor> on_gpu,
                            absl::Span<const Tensor> on_cpu,
                            MatMulPrecision precision);
// The same with one tolerance for all floats.
TwinComparison CompareTwins(absl::Span<const Tensor> on_gpu,
                            absl::Span<const Tensor> on_cpu, double tolerance);

// The dtypes that the inputs have in a graph. During a step, an old-style
// variable is a resource too.
std::vector<DType> DeclaredTypes(const Op& op, const Attrs& attrs,
                                 absl::Span<const Tensor> inputs);

bool HasGpuKernelFor(const Op& op, const Attrs& attrs,
                     absl::Span<const Tensor> inputs);

// Like Evaluate. It runs the GPU's kernel even for integers, and gives the
// outputs in main memory. With no GPU it runs the CPU's kernel.
absl::StatusOr<std::vector<Tensor>> EvaluateOnGpu(
    const std::shared_ptr<Gpu>& gpu, const Op& op, const Attrs& attrs,
    absl::Span<const Tensor> inputs, const StepResources& resources,
    const KernelHost* host = nullptr);

// Called from any thread, each time that an audited kernel has run.
using TwinAudit = std::function<void(TwinComparison)>;

// Runs both kernels of a stateless node on the same inputs, and goes on with
// the GPU's outputs.
std::unique_ptr<Kernel> MakeAuditedKernel(std::unique_ptr<Kernel> on_gpu,
                                          std::unique_ptr<Kernel> on_cpu,
                                          MatMulPrecision precision,
                                          TwinAudit audit);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_TWINS_H_
