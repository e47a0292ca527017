#include "runtime/devices/gpu/fusion/schedule_program.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/devices/gpu/codegen/scan_shape.h"
#include "runtime/devices/gpu/fusion/fuse_loops.h"
#include "runtime/devices/gpu/fusion/roots.h"
#include "runtime/devices/gpu/fusion/shrink_broadcasts.h"
#include "runtime/devices/gpu/libraries/attention_match.h"
#include "runtime/devices/gpu/libraries/convolution_match.h"
#include "runtime/devices/gpu/libraries/convolution_rewrite.h"
#include "runtime/devices/gpu/libraries/flush_denormals.h"
#include "runtime/devices/gpu/libraries/matmul_match.h"
#include "runtime/devices/gpu/libraries/matmul_rewrites.h"

namespace stepscope {
namespace {

// One operation with its Results, and with the views and literals that it
// reads, which the simple kernels take in place.
Group SimpleGroupOf(const GpuProgram& program, ValueId id) {
  std::vector<ValueId> outputs;
  for (ValueId next = id + 1;
       next < program.size() && program[next].Is<gpu_op::Result>(); ++next)
    outputs.push_back(next);
  if (outputs.empty()) outputs = {id};
  std::vector<ValueId> members = outputs;
  members.push_back(id);
  for (const ValueId operand : program[id].operands) {
    if (program[operand].Is<gpu_op::View, gpu_op::Literal>())
      members.push_back(operand);
  }
  return MakeGroup(program, std::move(members), std::move(outputs));
}

// Adds a group for each operation that is no library's and cannot be fused.
void AddLoneGroups(const GpuProgram& program, std::vector<Group>& groups) {
  std::vector<bool> is_taken(program.size());
  for (const Group& group : groups) {
    for (const ValueId id : group.members) is_taken[id] = true;
  }
  for (ValueId id = 0; id < program.size(); ++id) {
    if (is_taken[id] || program[id].is_constant || IsFusible(program, id) ||
        program[id].Is<gpu_op::Parameter, gpu_op::Result>())
      continue;
    Group& group = groups.emplace_back(SimpleGroupOf(program, id));
    if (CanGenerateScan(program, id)) {
      group.how = GeneratedGroup{{{.kind = FusedLoop::Kind::kScan,
                                   .members = group.members,
                                   .outputs = group.outputs}}};
    }
  }
}

// Returns the groups that compute the constants which `groups` read.
std::vector<Group> SetupFor(const GpuProgram& program,
                            absl::Span<const Group> groups) {
  std::vector<bool> is_needed(program.size());
  for (const ProgramOutput& output : program.outputs)
    is_needed[SkipReshape(program, output.value)] = true;
  for (const Group& group : groups) {
    for (const ValueId id : group.inputs) is_needed[id] = true;
  }
  std::vector<Group> setup;
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    const GpuValue& value = program[id];
    if (!is_needed[id] || !value.is_constant || value.Is<gpu_op::Constant>())
      continue;
    if (value.Is<gpu_op::Result>()) {
      is_needed[value.operands[0]] = true;
      continue;
    }
    setup.push_back(SimpleGroupOf(program, id));
    for (const ValueId input : setup.back().inputs) is_needed[input] = true;
  }
  std::ranges::reverse(setup);
  return setup;
}

}  // namespace

GpuProgram PrepareProgram(const GpuProgram& program,
                          const CompileOptions& options) {
  GpuProgram prepared = FlushAroundLibraries(ShrinkBroadcasts(program));
  prepared = RewriteConvolutions(prepared, options);
  return RewriteMatMuls(prepared, options);
}

Schedule ScheduleProgram(const GpuProgram& program,
                         const CompileOptions& /*options*/,
                         absl::FunctionRef<bool(const Group&)> accepts) {
  std::vector<Group> fixed = MatchConvolutions(program, accepts);
  for (Group& group : MatchAttention(program, accepts))
    fixed.push_back(std::move(group));
  AddMatMulGroups(program, accepts, fixed);
  AddLoneGroups(program, fixed);
  std::vector<Group> groups = FuseLoops(program, std::move(fixed));
  return {SetupFor(program, groups), std::move(groups)};
}

}  // namespace stepscope
