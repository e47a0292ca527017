// The simulated accelerator's stand-in for CUDA's contexts: which GPUs are
// open, and whether a kernel has crashed.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CONTEXTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CONTEXTS_H_

#include <atomic>
#include <cstdio>
#include <mutex>
#include <string>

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

  // Called on a stream's thread before each kernel.
  void LookForPlantedFault() {
    if (!machine_.fault_file.empty() &&
        std::remove(machine_.fault_file.c_str()) == 0)
      Crash("an illegal memory access was planted");
  }

  // As with CUDA, it is a later call that reports the first crash.
  void Crash(std::string_view cause) {
    std::call_once(first_crash_, [&] { cause_ = cause; });
    has_crashed_ = true;
  }

  bool has_crashed() const { return has_crashed_; }

  absl::Status Check() {
    return has_crashed_ ? fault_.Note(cause_) : absl::OkStatus();
  }

  absl::Status lasting_fault() const { return fault_.status(); }

 private:
  SimulatedMachine& machine_;
  std::once_flag first_crash_;
  std::string cause_;
  std::atomic<bool> has_crashed_ = false;
  LastingFault fault_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CONTEXTS_H_
