// Chooses the roots of fusion: the values that are computed once, in one place.
// Any other value is inlined, which means that each kernel that reads it
// computes it for itself. A root needs memory only if another kernel reads it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_ROOTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_ROOTS_H_

#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

enum class Role : uint8_t {
  kInlined,
  // A generated kernel computes the value.
  kRoot,
  // The value is in memory: a parameter, a constant, or the output of setup, of
  // a library or of an operation that is never fused. A value that no generated
  // kernel needs has this role too.
  kLoaded,
};

// Whether a generated kernel can compute the value.
bool IsFusible(const GpuProgram& program, ValueId id);

// Whether each element of the value comes from a window of its operands.
inline bool IsWindowed(const GpuValue& value) {
  return value.Is<gpu_op::Pool, gpu_op::Convolution>();
}

// Returns each value's role. `fixed` are the groups that are not generated.
std::vector<Role> ChooseRoles(const GpuProgram& program,
                              absl::Span<const Group> fixed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_ROOTS_H_
