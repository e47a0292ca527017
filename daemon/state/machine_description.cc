#include "daemon/state/machine_description.h"

#include <sys/utsname.h>

#include "absl/strings/str_cat.h"
#include "runtime/core/machine.h"

namespace stepscope {

proto::Machine DescribeMachine() {
  utsname system = {};
  uname(&system);
  proto::Machine machine;
  machine.set_host_name(system.nodename);
  machine.set_cpu_model(CpuModelName());
  machine.set_cores(UsableCores());
  machine.set_memory_bytes(UsableMemoryBytes());
  machine.set_operating_system(
      absl::StrCat(system.sysname, " ", system.release, " ", system.machine));
  return machine;
}

}  // namespace stepscope
