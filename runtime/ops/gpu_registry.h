// Which ops run on a GPU, and where each wants its inputs. An op's schema,
// shape function and cost are the same on every device; see op.h.

#ifndef STEPSCOPE_RUNTIME_OPS_GPU_REGISTRY_H_
#define STEPSCOPE_RUNTIME_OPS_GPU_REGISTRY_H_

#include <initializer_list>
#include <string>
#include <string_view>

#include "runtime/ops/input_places.h"
#include "runtime/ops/registry.h"

namespace stepscope {

// The kernel finds its GPU's queue in its context; see kernels/gpu/gpu_call.h.
using GpuKernelFactory =
    absl::StatusOr<std::unique_ptr<Kernel>> (*)(const Op&, const KernelSpec&);

struct GpuKernelDefinition {
  std::string_view op;
  InputPlaces inputs = {AnyNumber(InputPlace::kDevice)};
  // Null for the CPU's kernel, which must then touch elements on the device
  // only through strided_copy.h.
  GpuKernelFactory factory = nullptr;
  bool takes_integers = false;
  // If not, what it allocates is in main memory.
  bool allocates_on_device = true;
  // Why it cannot run with these attributes; empty if it can.
  std::string_view (*refusal)(const Attrs&) = nullptr;
  // Whether cuBLASLt or cuDNN does its arithmetic. They compute with denormals,
  // so the node flushes what they read and write.
  bool calls_library = false;
  // Whether it ends in our own arithmetic, which takes denormals for zero and
  // gives none. Null means that it may pass them on.
  bool (*flushes)(const Attrs&) = nullptr;
  // A kernel without a factory only moves elements, so it takes these two
  // dtypes in any case.
  bool takes_float64 = false;
  bool takes_complex64 = false;
};

constexpr GpuKernelDefinition WithFloat64(GpuKernelDefinition kernel) {
  kernel.takes_float64 = true;
  return kernel;
}

inline bool AlwaysFlushes(const Attrs& /*attrs*/) { return true; }

// Adds to the registry, before main() starts.
struct GpuKernelRegistration {
  GpuKernelRegistration(std::initializer_list<GpuKernelDefinition> kernels);
  explicit GpuKernelRegistration(absl::Span<const GpuKernelDefinition> kernels);
  // Gives a kernel to every op that has a scalar expression and no other
  // kernel.
  explicit GpuKernelRegistration(
      GpuKernelDefinition (*of_expression)(const Op&));
};

// Null if the op has none.
const GpuKernelDefinition* FindGpuKernel(std::string_view op);

// How a node would run if it were placed on a GPU.
struct GpuChoice {
  bool is_possible() const { return kernel != nullptr || only_integers; }

  // Null if none fits. The CPU's kernel then runs, on copies in main memory.
  const GpuKernelDefinition* kernel = nullptr;
  // Whether it is stateless, and sees only integers and booleans. Such nodes
  // mostly compute shapes, and stay on the host while their inputs are there.
  bool only_integers = false;
  // Why no kernel fits.
  std::string refusal;
  // What a plan knows that spares a library's node some flushing, as a bit for
  // each input that holds no denormal, and for each output whose readers all
  // take denormals for zero.
  uint32_t flushed_inputs = 0;
  uint32_t tolerant_outputs = 0;
};

GpuChoice ChooseGpuKernel(const Op& op, const Attrs& attrs,
                          absl::Span<const DType> inputs,
                          absl::Span<const DType> outputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_GPU_REGISTRY_H_
