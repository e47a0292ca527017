// Gives the matmuls of a prepared program to cuBLASLt, each with its bias and
// with the order of axes in which its result is to be stored. The library takes
// no activation, because its ReLU may turn NaN into 0, and no 16-bit bias,
// because it would not round the sum before it adds the bias.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_MATCH_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_MATCH_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// Appends a group for each matmul that `groups` lacks and `accepts` takes.
void AddMatMulGroups(const GpuProgram& program,
                     absl::FunctionRef<bool(const Group&)> accepts,
                     std::vector<Group>& groups);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_MATCH_H_
