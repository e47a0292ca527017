// Gives the convolutions of a prepared program to cuDNN, each with as much of
// its epilogue as cuDNN has a plan for. Depthwise convolutions are left to
// generated kernels, and float64 to the simple kernels.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_MATCH_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_MATCH_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// `accepts` is asked about the longest epilogue first, and about the bare
// convolution last. A convolution for which it takes none gets no group.
std::vector<Group> MatchConvolutions(
    const GpuProgram& program, absl::FunctionRef<bool(const Group&)> accepts);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_MATCH_H_
