#include "runtime/devices/gpu/program/schedule.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace stepscope {
namespace {

void SortAndDeduplicate(std::vector<ValueId>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

// The most elements that `reader` takes from its operand `id`.
int64_t ElementsRead(const GpuProgram& program, const GpuValue& reader,
                     ValueId id) {
  if (const auto* view = reader.As<gpu_op::View>()) {
    int64_t count = 1;
    for (int axis = 0; axis < reader.shape.rank(); ++axis)
      count *= view->strides[axis] != 0 ? reader.shape[axis] : 1;
    return count;
  }
  if (reader.Is<gpu_op::Gather>() && id == reader.operands[0])
    return reader.num_elements();
  return program[id].num_elements();
}

}  // namespace

Group MakeGroup(const GpuProgram& program, std::vector<ValueId> members,
                std::vector<ValueId> outputs) {
  SortAndDeduplicate(members);
  SortAndDeduplicate(outputs);
  Group group = {.members = std::move(members), .outputs = std::move(outputs)};
  absl::flat_hash_set<ValueId> seen(group.members.begin(), group.members.end());
  // A contraction names its group, or else a reduction, or else the last value.
  int best_rank = 0;
  for (const ValueId id : group.members) {
    const GpuValue& member = program[id];
    for (const ValueId operand : member.operands) {
      if (seen.insert(operand).second) group.inputs.push_back(operand);
    }
    const int rank = member.Is<gpu_op::MatMul, gpu_op::Convolution>() ? 3
                     : member.Is<gpu_op::Reduce, gpu_op::Pool>()      ? 2
                     : member.Is<gpu_op::View, gpu_op::Literal>()     ? 0
                                                                      : 1;
    if (rank < best_rank) continue;
    best_rank = rank;
    group.node = member.node;
  }
  return group;
}

int64_t BytesMoved(const GpuProgram& program, const Group& group) {
  absl::flat_hash_map<ValueId, int64_t> elements_read;
  for (const ValueId id : group.members) {
    for (const ValueId operand : program[id].operands)
      elements_read[operand] += ElementsRead(program, program[id], operand);
  }
  int64_t bytes = 0;
  for (const ValueId id : group.inputs)
    bytes += std::min(elements_read[id], program[id].num_elements()) *
             DTypeSize(program[id].dtype);
  for (const ValueId id : group.outputs) bytes += program[id].num_bytes();
  return bytes;
}

bool HasContraction(const GpuProgram& program, const Group& group) {
  return std::ranges::any_of(group.members, [&](ValueId id) {
    return program[id].Is<gpu_op::MatMul, gpu_op::Convolution>();
  });
}

Schedule ScheduleSimply(const GpuProgram& program) {
  Schedule schedule;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (program[id].Is<gpu_op::Parameter, gpu_op::Constant, gpu_op::Result>())
      continue;
    std::vector<ValueId> outputs;
    for (ValueId next = id + 1;
         next < program.size() && program[next].Is<gpu_op::Result>(); ++next)
      outputs.push_back(next);
    if (outputs.empty()) outputs = {id};
    std::vector<ValueId> members = outputs;
    members.push_back(id);
    (program[id].is_constant ? schedule.setup : schedule.groups)
        .push_back(MakeGroup(program, std::move(members), std::move(outputs)));
  }
  return schedule;
}

}  // namespace stepscope
