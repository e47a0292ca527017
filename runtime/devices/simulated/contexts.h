// The simulated accelerator's stand-in for CUDA's contexts: which GPUs are
// open, and whether a kernel has crashed.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CONTEXTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CONTEXTS_H_

#include <atomic>
#include <cstdio>

#include "runtime/devices/lasting_fault.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {

// Thread-safe.
class Contexts {
 public:
  explicit Contexts(SimulatedMachine& machine) : machine_(machine) {}

  absl::Status Open(int ordinal) {
    const uint32_t bit = 1U << ordinal;
    if (((machine_.busy_gpus | machine_.old_gpus) & ~machine_.opened_gpus &
         bit) != 0)
      return absl::InternalError("the GPU is busy or unavailable");
    machine_.opened_gpus |= bit;
    return absl::OkStatus();
  }

  // Called on a stream's thread before each kernel. As with CUDA, it is a later
  // call that reports the fault.
  void LookForPlantedFault() {
    if (!machine_.fault_file.empty() &&
        std::remove(machine_.fault_file.c_str()) == 0)
      has_crashed_ = true;
  }

  absl::Status Check() {
    return has_crashed_ ? fault_.Note("an illegal memory access was planted")
                        : absl::OkStatus();
  }

  absl::Status lasting_fault() const { return fault_.status(); }

 private:
  SimulatedMachine& machine_;
  std::atomic<bool> has_crashed_ = false;
  LastingFault fault_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CONTEXTS_H_
