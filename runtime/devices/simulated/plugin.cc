// The simulated accelerator as a plug-in, for tests that start a daemon.

#include "runtime/devices/simulated/simulated_platform.h"

extern "C" [[gnu::visibility("default")]] void StepscopeOpenPlatform1(
    absl::StatusOr<std::shared_ptr<stepscope::GpuPlatform>>* platform) {
  *platform = stepscope::NewSimulatedPlatform(
      std::make_shared<stepscope::SimulatedMachine>());
}
