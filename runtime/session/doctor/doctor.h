// What `stepscope doctor` checks on one GPU: each op's simple kernel, the
// float32 cases as compiled programs, and small graphs whose nodes are compiled
// together. Each result is compared with the CPU's.

#ifndef STEPSCOPE_RUNTIME_SESSION_DOCTOR_DOCTOR_H_
#define STEPSCOPE_RUNTIME_SESSION_DOCTOR_DOCTOR_H_

#include <vector>

#include "runtime/devices/device.h"
#include "runtime/kernels/gpu/twins.h"
#include "runtime/session/settings.h"

namespace stepscope {

// The `op` of the comparison of a whole graph.
inline constexpr std::string_view kWholeGraph = "(graph)";

// `gpu` is one of the settings' devices, and is open. A case that fails is a
// comparison with a fault.
std::vector<TwinComparison> CheckGpu(const Settings& settings,
                                     const Device& gpu,
                                     const StepResources& resources);

// The last part of CheckGpu. Each graph runs until it has been compiled, and
// for some steps more, and every step must agree.
std::vector<TwinComparison> CheckGraphs(const Settings& settings,
                                        const Device& gpu,
                                        const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_DOCTOR_DOCTOR_H_
