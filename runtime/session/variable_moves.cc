#include "runtime/session/variable_moves.h"

#include "runtime/devices/gpu/gpu.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/variable.h"
#include "runtime/passes/simplify/fold_variables.h"

namespace stepscope {

std::atomic<int64_t>& GpuVariableUses::Of(const std::string& node) {
  const std::lock_guard lock(mutex_);
  return uses_[node];
}

std::shared_ptr<VariableMoves> VariableMoves::Of(
    const StepGraph& step, absl::Span<const Device> devices,
    const KernelHost& host, const StepResources& resources,
    GpuVariableUses& uses) {
  std::shared_ptr<VariableMoves> moves;
  for (const StepNode& node : step.nodes) {
    if (!node.Has(op_traits::kVariable) || node.placement.unrequested_group < 0)
      continue;
    const Tensor handle =
        HandleOfVariable(node, host, resources).value_or(Tensor());
    if (!ObjectOf<Variable>(handle).ok()) continue;
    if (moves == nullptr) moves = std::make_shared<VariableMoves>();
    const Device& device = devices[node.placement.device];
    if (device.gpu != nullptr) {
      moves->on_gpus_.emplace_back(handle, device.gpu->variable_allocator(),
                                   uses.Of(node.name));
    } else {
      moves->on_cpu_.emplace_back(handle, *device.allocator,
                                  uses.Of(node.name));
    }
  }
  return moves;
}

void VariableMoves::BeforeStep() {
  // A race only makes a value move a step sooner or later.
  constexpr auto kRelaxed = std::memory_order_relaxed;
  for (const Use& use : on_gpus_) {
    use.gpu_uses.fetch_add(1, kRelaxed);
    use.Move();
  }
  for (Use& use : on_cpu_) {
    const int64_t count = use.gpu_uses.load(kRelaxed);
    if (count == use.moved.load(kRelaxed) ||
        count != use.seen.exchange(count, kRelaxed))
      continue;
    use.moved.store(count, kRelaxed);
    use.Move();
  }
}

void VariableMoves::Use::Move() const {
  auto* variable = static_cast<Variable*>(handle.object());
  const Tensor value = variable->Peek();
  if (!IsPlainData(value.dtype()) || value.num_elements() == 0 ||
      value.device() == allocator.device())
    return;
  // A value that cannot move stays where it is, and the step copies it.
  Variable::Bind({{variable, value.dtype(), /*writes=*/false}}, allocator,
                 nullptr, [](absl::Span<Tensor>) { return absl::OkStatus(); })
      .IgnoreError();
}

}  // namespace stepscope
