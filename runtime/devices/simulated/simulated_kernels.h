// The simulated accelerator's generated kernels: it compiles, loads and runs
// them as its SimulatedMachine says, with the faults that a test has planted.
//
// Each text is built once in a process. A binary only names its text, so that
// it stays small. A kernel that is loaded from another process's binary is
// built at its first launch, together with all others that wait.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_KERNELS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_KERNELS_H_

#include <memory>
#include <string>
#include <vector>

#include "runtime/devices/simulated/simulated_platform.h"
#include "runtime/devices/work/kernel_source.h"

namespace stepscope {

std::vector<absl::StatusOr<std::string>> CompileSimulatedKernels(
    SimulatedMachine& machine, absl::Span<const KernelSource* const> sources);

struct HostBuild;

// Thread-safe.
class SimulatedKernel final : public LoadedKernel {
 public:
  // The machine must outlive the kernel's launches.
  static absl::StatusOr<std::shared_ptr<const LoadedKernel>> Load(
      SimulatedMachine& machine, const KernelSource& source,
      std::string_view binary);

  SimulatedKernel(SimulatedMachine& machine, KernelSource source);

  const KernelSource& source() const { return source_; }
  SimulatedMachine::KernelFault fault() const;

  // The arguments are addresses on the simulated GPU.
  absl::Status Run(absl::Span<const void* const> arguments) const;

 private:
  SimulatedMachine& machine_;
  const KernelSource source_;
  // This is null on a dry machine.
  HostBuild* const build_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_KERNELS_H_
