// What the matchers of cuDNN's plans share: where the library finds an operand,
// and how a plan with its operands becomes a group.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_LIBRARY_GROUP_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_LIBRARY_GROUP_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "runtime/devices/gpu/program/schedule.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {

// cuDNN's descriptors hold ints.
inline constexpr int64_t kLargestDescribedSize =
    std::numeric_limits<int>::max();

// Whether the value's first element is aligned as a library wants it.
bool IsAligned(const GpuProgram& program, const StridedValue& strided);

// Says where a library finds a value's elements in row-major order. If that is
// inside another value, the View between them joins `members`.
LibraryGroup::Operand DenseOperand(const GpuProgram& program, ValueId id,
                                   std::vector<ValueId>& members);

// `operands[result]` is the group's output. There is no group if another
// operand is a member, since the library would not find that one in memory.
std::optional<Group> MakeLibraryGroup(
    const GpuProgram& program, std::vector<ValueId> members, LibraryPlan plan,
    std::vector<LibraryGroup::Operand> operands, int result);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_LIBRARY_GROUP_H_
