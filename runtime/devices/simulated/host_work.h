// Runs the bodies of the GPU's kernels on the host.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_WORK_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_WORK_H_

#include "runtime/devices/work/work.h"

namespace stepscope {

// A routine must be a ReferenceRoutine. The work must not be a KernelRun.
void RunOnHost(const Work& work);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_WORK_H_
