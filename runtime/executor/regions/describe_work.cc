#include "runtime/executor/regions/describe_work.h"

#include "absl/container/flat_hash_map.h"
#include "runtime/devices/gpu/commands/group_facts.h"

namespace stepscope {
namespace {

using FlopsByNode = absl::flat_hash_map<const void*, int64_t>;

void CountFlops(const GpuProgram& program, int64_t times, FlopsByNode& flops) {
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (const auto* scan = value.As<gpu_op::Scan>()) {
      CountFlops(*scan->body, times * scan->steps, flops);
    } else if (!value.is_constant) {
      flops[value.node] += times * FlopsOf(program, id);
    }
    if (const auto* loop = value.As<gpu_op::While>())
      CountFlops(*loop->body, times, flops);
    if (const auto* choice = value.As<gpu_op::If>()) {
      for (const auto& branch : choice->branches)
        CountFlops(*branch, times, flops);
    }
  }
}

}  // namespace

CompiledWork DescribeWork(const GpuProgram& program,
                          const ProgramReport& report) {
  CompiledWork work = {.kept_bytes = report.arena_bytes};
  for (const ValueId parameter : program.parameters)
    work.kept_bytes += program[parameter].num_bytes();
  FlopsByNode flops;
  CountFlops(program, 1, flops);

  absl::flat_hash_map<const void*, size_t> entries;
  const auto entry_of = [&](const void* node,
                            const void* host) -> CompiledWork::Node& {
    const auto [entry, is_new] = entries.try_emplace(node, work.nodes.size());
    if (is_new) work.nodes.push_back({node, host, {.flops = flops[node]}});
    return work.nodes[entry->second];
  };
  // A node that has a kernel of its own is its own host. Any other node belongs
  // to the first kernel that has a part of it.
  for (const ProgramReport::Kernel& kernel : report.kernels) {
    if (kernel.node != nullptr)
      entry_of(kernel.node, kernel.node).cost.bytes += kernel.bytes_moved;
  }
  for (const ProgramReport::Kernel& kernel : report.kernels) {
    for (const void* member : kernel.member_nodes) {
      if (member != nullptr && kernel.node != nullptr)
        entry_of(member, kernel.node);
    }
  }
  return work;
}

}  // namespace stepscope
