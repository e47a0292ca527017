// How much of the machine this process may use.

#ifndef STEPSCOPE_RUNTIME_CORE_MACHINE_H_
#define STEPSCOPE_RUNTIME_CORE_MACHINE_H_

#include <cstdint>
#include <string>

namespace stepscope {

// The CPUs in the affinity mask, capped by the cgroup's quota. At least 1.
int UsableCores();

// Physical memory, capped by the cgroup's limit.
int64_t UsableMemoryBytes();

// The processor's marketing name, or "unknown CPU".
std::string CpuModelName();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_MACHINE_H_
