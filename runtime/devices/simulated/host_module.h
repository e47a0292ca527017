// Generated kernels that one run of the host's compiler built, with the shim.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_MODULE_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_MODULE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/devices/work/kernel_source.h"

namespace stepscope {

// Thread-safe.
class HostModule {
 public:
  // UNIMPLEMENTED if this machine lacks the compiler that the program was built
  // with.
  static absl::Status CheckCompiler();

  // A sanitized module runs each launch in a new process, under ASan and UBSan.
  // Any other is loaded into this process. An error quotes the compiler.
  static absl::StatusOr<std::shared_ptr<HostModule>> Build(
      absl::Span<const KernelSource* const> sources, bool is_sanitized);

  virtual ~HostModule() = default;

  // Runs the kernel that had this index among the sources, with the grid and
  // the sizes of `source`. The arguments are addresses that the host can use.
  // The seed chooses the order of blocks and threads.
  virtual absl::Status Run(int index, const KernelSource& source,
                           absl::Span<void*> arguments, unsigned seed) = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_MODULE_H_
