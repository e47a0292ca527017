// Builds parts of a GpuProgram from other programs and from lists of values.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_PROGRAM_EDITS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_PROGRAM_EDITS_H_

#include <vector>

#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {

// Adds a copy of one value of `program`, and of its Results if it has any.
// `new_ids` has the copies of the earlier values, and gets these too.
void CopyValue(ProgramBuilder& builder, const GpuProgram& program, ValueId id,
               std::vector<ValueId>& new_ids);

// Adds the program's values, with `arguments` for its parameters, and returns
// its outputs.
std::vector<ValueId> InlineProgram(ProgramBuilder& builder,
                                   const GpuProgram& program,
                                   absl::Span<const ValueId> arguments);

// Removes each parameter that nothing reads and that `may_drop` allows. Returns
// the old indices of the parameters that stay.
std::vector<int> DropUnreadParameters(GpuProgram& program,
                                      absl::FunctionRef<bool(int)> may_drop);

// Whether two programs do the same steps, with equal constants.
bool AreAlike(const GpuProgram& a, const GpuProgram& b);

// Joins values of one shape along a new first axis. Each run of evenly spaced
// views of one value becomes one view.
ValueId StackValues(ProgramBuilder& builder, absl::Span<const ValueId> parts);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_PROGRAM_EDITS_H_
