#include "runtime/devices/gpu/libraries/library_group.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace stepscope {

bool IsAligned(const GpuProgram& program, const StridedValue& strided) {
  return strided.offset * DTypeSize(program[strided.base].dtype) %
             kOperandAlignment ==
         0;
}

LibraryGroup::Operand DenseOperand(const GpuProgram& program, ValueId id,
                                   std::vector<ValueId>& members) {
  const StridedValue strided = StridesOf(program, id);
  if (strided.base == id || !strided.IsContiguous() ||
      !IsAligned(program, strided))
    return {id};
  members.push_back(id);
  return {strided.base, strided.offset};
}

std::optional<Group> MakeLibraryGroup(
    const GpuProgram& program, std::vector<ValueId> members, LibraryPlan plan,
    std::vector<LibraryGroup::Operand> operands, int result) {
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (i != result && std::ranges::count(members, operands[i].value) > 0)
      return std::nullopt;
  }
  Group group =
      MakeGroup(program, std::move(members), {operands[result].value});
  group.how = LibraryGroup{std::make_shared<const LibraryPlan>(std::move(plan)),
                           std::move(operands)};
  return group;
}

}  // namespace stepscope
