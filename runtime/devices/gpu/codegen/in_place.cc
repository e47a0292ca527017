#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "runtime/devices/gpu/codegen/generate.h"

namespace stepscope {
namespace {

bool Reads(const GpuProgram& program, const FusedLoop& loop, ValueId input) {
  return absl::c_any_of(loop.members, [&](ValueId id) {
    return absl::c_linear_search(program[id].operands, input);
  });
}

// Whether the loop reads the input only at the position that it is computing.
// A Reduce reads its operand so too, and its result is then in a register.
bool ReadsAtOwnPosition(const GpuProgram& program, const FusedLoop& loop,
                        ValueId input) {
  absl::flat_hash_set<ValueId> dependants = {input};
  for (const ValueId id : loop.members) {
    const GpuValue& member = program[id];
    if (member.Is<gpu_op::Reduce>() ||
        absl::c_none_of(member.operands, [&](ValueId operand) {
          return dependants.contains(operand);
        }))
      continue;
    if (!member.Is<gpu_op::Map, gpu_op::Convert, gpu_op::RoundToTf32,
                   gpu_op::Store>() &&
        !IsReshape(program, id))
      return false;
    dependants.insert(id);
  }
  return true;
}

}  // namespace

bool ReadsInPlace(const GpuProgram& program, const Group& group, ValueId input,
                  ValueId output) {
  using enum FusedLoop::Kind;
  const auto* generated = std::get_if<GeneratedGroup>(&group.how);
  // Compilers assume that elements of different types do not overlap.
  if (generated == nullptr || program[input].dtype != program[output].dtype ||
      program[input].num_elements() != program[output].num_elements())
    return false;
  const auto writer = absl::c_find_if(generated->loops, [&](const auto& loop) {
    return absl::c_linear_search(loop.outputs, output);
  });
  if (writer == generated->loops.end() ||
      (writer->kind != kMap && writer->kind != kRows &&
       writer->kind != kColumns))
    return false;
  return Reads(program, *writer, input) &&
         ReadsAtOwnPosition(program, *writer, input) &&
         absl::c_none_of(generated->loops, [&](const FusedLoop& loop) {
           return &loop != &*writer && Reads(program, loop, input);
         });
}

}  // namespace stepscope
