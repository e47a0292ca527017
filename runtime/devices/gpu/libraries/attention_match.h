// Gives softmax(scale * q k') v in a 16-bit type to cuDNN's attention, which
// never stores the scores. It keeps them in float32, where the program rounds
// them. Attention with a mask, or whose weights something else reads, is left
// to the matmuls.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_ATTENTION_MATCH_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_ATTENTION_MATCH_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

std::vector<Group> MatchAttention(
    const GpuProgram& program, absl::FunctionRef<bool(const Group&)> accepts);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_ATTENTION_MATCH_H_
