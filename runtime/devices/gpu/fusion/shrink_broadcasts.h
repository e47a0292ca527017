// Moves element-wise work ahead of the broadcasts of its operands. The gradient
// of a mean, for example, tiles a vector and then divides each copy. After this
// rewrite the vector is divided first.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_SHRINK_BROADCASTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_SHRINK_BROADCASTS_H_

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

GpuProgram ShrinkBroadcasts(const GpuProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_SHRINK_BROADCASTS_H_
