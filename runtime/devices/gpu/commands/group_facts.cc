#include "runtime/devices/gpu/commands/group_facts.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace stepscope {
namespace {

int64_t MultiplyAdds(const GpuProgram& program, const GpuValue& value,
                     const gpu_op::Convolution& convolution) {
  using enum gpu_op::Convolution::Result;
  const GpuValue& y =
      convolution.result == kY ? value : program[value.operands[1]];
  const GpuValue& w =
      convolution.result == kW
          ? value
          : program[value.operands[convolution.result == kY ? 1 : 0]];
  return y.num_elements() * (w.num_elements() / w.shape.back());
}

}  // namespace

int64_t FlopsOf(const GpuProgram& program, ValueId id) {
  const GpuValue& value = program[id];
  if (const auto* convolution = value.As<gpu_op::Convolution>())
    return 2 * MultiplyAdds(program, value, *convolution);
  if (const auto* map = value.As<gpu_op::Map>())
    return map->op > ScalarOp::kFlush ? value.num_elements() : 0;
  if (const auto* scan = value.As<gpu_op::Scan>()) {
    int64_t flops = 0;
    for (ValueId member = 0; member < scan->body->size(); ++member)
      flops += FlopsOf(*scan->body, member);
    return flops * scan->steps;
  }
  if (!value.Is<gpu_op::MatMul, gpu_op::Reduce, gpu_op::Pool>()) return 0;
  return (value.Is<gpu_op::MatMul>() ? 2 : 1) * value.num_elements() *
         TermsOf(program, id);
}

int64_t TermsOf(const GpuProgram& program, ValueId id) {
  const GpuValue& value = program[id];
  if (value.Is<gpu_op::MatMul>())
    return program[value.operands[0]].shape.back();
  if (const auto* reduce = value.As<gpu_op::Reduce>()) return reduce->length;
  if (const auto* convolution = value.As<gpu_op::Convolution>())
    return std::max<int64_t>(
        MultiplyAdds(program, value, *convolution) / value.num_elements(), 1);
  int64_t terms = 1;
  if (const auto* pool = value.As<gpu_op::Pool>()) {
    for (const gpu_op::WindowAxis& axis : pool->window) terms *= axis.size;
  }
  return terms;
}

KernelFacts FactsOf(const GpuProgram& program,
                    absl::Span<const ValueId> members, const void* node,
                    int64_t bytes_moved) {
  KernelFacts facts = {.node = node, .bytes_moved = bytes_moved};
  absl::flat_hash_set<const void*> seen;
  for (const ValueId id : members) {
    facts.flops += FlopsOf(program, id);
    if (seen.insert(program[id].node).second)
      facts.member_nodes.push_back(program[id].node);
  }
  return facts;
}

}  // namespace stepscope
