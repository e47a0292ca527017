// The simulated accelerator as a plug-in, for tests that start a daemon. Each
// of the variables $STEPSCOPE_SIMULATED_GPUS, _GENERATION, _OLD_GPUS,
// _BUSY_GPUS, _FAULT_FILE, _COMPILER, _DRY, _TRACER, _KERNEL_FAULT and
// _RECORD_FAULT sets the field of that name in the SimulatedMachine. An enum is
// given by its number.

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

extern "C" [[gnu::visibility("default")]] void StepscopeOpenPlatform5(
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
  using Machine = stepscope::SimulatedMachine;
  machine->compiler =
      Machine::Compiler{NumberIn("STEPSCOPE_SIMULATED_COMPILER", 0)};
  machine->is_dry = NumberIn("STEPSCOPE_SIMULATED_DRY", 0) != 0;
  machine->has_tracer = NumberIn("STEPSCOPE_SIMULATED_TRACER", 0) != 0;
  machine->kernel_fault =
      Machine::KernelFault{NumberIn("STEPSCOPE_SIMULATED_KERNEL_FAULT", 0)};
  machine->record_fault =
      Machine::RecordFault{NumberIn("STEPSCOPE_SIMULATED_RECORD_FAULT", 0)};
  *platform = stepscope::NewSimulatedPlatform(machine);
}
