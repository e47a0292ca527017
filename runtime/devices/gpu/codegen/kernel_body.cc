#include "runtime/devices/gpu/codegen/kernel_body.h"

#include <algorithm>

namespace stepscope {

int BlockThreadsFor(int64_t threads) {
  constexpr int kFewestBlockThreads = 64;
  int size = kBlockThreads;
  while (size > kFewestBlockThreads && threads / size < 4 * kMultiprocessors)
    size /= 2;
  return size;
}

std::vector<ValueId> InputsOf(const GpuProgram& program,
                              const FusedLoop& loop) {
  return MakeGroup(program, loop.members, {}).inputs;
}

int PreferredWidth(const GpuProgram& program, const FusedLoop& loop) {
  const int64_t size = loop.outer * loop.length * loop.inner;
  int widest = 0;
  for (const std::vector<ValueId>& ids :
       {InputsOf(program, loop), loop.outputs}) {
    for (const ValueId id : ids) {
      if (program[id].num_elements() * 2 > size)
        widest = std::max(widest, DTypeSize(program[id].dtype));
    }
  }
  return widest == 1 || widest == 2 ? 8 : 4;
}

absl::flat_hash_map<ValueId, int> ReductionDepths(const GpuProgram& program,
                                                  const FusedLoop& loop) {
  absl::flat_hash_map<ValueId, int> depths;
  for (const ValueId id : loop.members) {
    int depth = 0;
    for (const ValueId operand : program[id].operands) {
      if (const auto found = depths.find(operand); found != depths.end())
        depth = std::max(depth, found->second);
    }
    depths[id] = program[id].Is<gpu_op::Reduce>() ? depth + 1 : depth;
  }
  return depths;
}

LoopOutputs OutputsOf(const GpuProgram& program, const FusedLoop& loop) {
  LoopOutputs outputs;
  for (const ValueId id : loop.outputs) {
    const bool is_reduced =
        program[id].num_elements() == loop.outer * loop.inner;
    (is_reduced ? outputs.reduced : outputs.whole).push_back(id);
  }
  return outputs;
}

}  // namespace stepscope
