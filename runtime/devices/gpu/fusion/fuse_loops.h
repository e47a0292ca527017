// Forms the generated kernels of a program. Each root starts as a loop of its
// own. A loop then merges with its producers, and with loops that read the same
// large value, since both save a trip through memory. In the end, independent
// loops at the start and the end of the program share launches.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_FUSE_LOOPS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_FUSE_LOOPS_H_

#include <vector>

#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// `fixed` are the groups that fusion leaves as they are. Returns those and the
// generated groups, each after the groups whose outputs it reads.
std::vector<Group> FuseLoops(const GpuProgram& program,
                             std::vector<Group> fixed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_FUSE_LOOPS_H_
