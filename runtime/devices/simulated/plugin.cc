// The simulated accelerator as a plug-in, for tests that start a daemon. Each
// of the variables $STEPSCOPE_SIMULATED_GPUS, _GENERATION, _OLD_GPUS,
// _BUSY_GPUS and _FAULT_FILE sets the field of that name in the
// SimulatedMachine.

#include <cstdlib>

#include "absl/log/absl_check.h"
#include "absl/strings/numbers.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace {

int NumberIn(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  int number = otherwise;
  ABSL_CHECK(text == nullptr || absl::SimpleAtoi(text, &number)) << variable;
  return number;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void StepscopeOpenPlatform4(
    absl::StatusOr<std::shared_ptr<stepscope::GpuPlatform>>* platform) {
  const auto machine = std::make_shared<stepscope::SimulatedMachine>();
  machine->physical_gpus =
      NumberIn("STEPSCOPE_SIMULATED_GPUS", machine->physical_gpus);
  machine->generation =
      NumberIn("STEPSCOPE_SIMULATED_GENERATION", machine->generation);
  machine->old_gpus = NumberIn("STEPSCOPE_SIMULATED_OLD_GPUS", 0);
  machine->busy_gpus = NumberIn("STEPSCOPE_SIMULATED_BUSY_GPUS", 0);
  if (const char* file = std::getenv("STEPSCOPE_SIMULATED_FAULT_FILE"))
    machine->fault_file = file;
  *platform = stepscope::NewSimulatedPlatform(machine);
}
