#include "runtime/executor/plan/plan.h"

#include <algorithm>
#include <utility>

#include "runtime/graph/node_error.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {

absl::StatusOr<std::unique_ptr<const Plan>> Plan::Create(
    StepGraph graph, const KernelHost* host, const Subplans& subplans,
    const LoweringTarget& target, bool is_body) {
  std::unique_ptr<Plan> plan(new Plan(std::move(graph)));
  plan->NumberSlots();
  RETURN_IF_ERROR(plan->MakeInstructions(
      Lowering(plan->graph_, target, is_body), host, subplans));
  plan->LinkInstructions();
  return plan;
}

void Plan::NumberSlots() {
  for (const StepNode& node : graph_.nodes) {
    first_slots_.push_back(num_slots());
    readers_.insert(readers_.end(), node.outputs.size(),
                    node.kind == StepNode::Kind::kConstant ? 1 : 0);
    for (const Endpoint input : node.inputs) {
      input_slots_.push_back(SlotOf(input));
      ++readers_[SlotOf(input)];
    }
  }
  for (const Endpoint fetch : graph_.fetches) ++readers_[SlotOf(fetch)];
}

absl::Status Plan::MakeInstructions(const Lowering& lowering,
                                    const KernelHost* host,
                                    const Subplans& subplans) {
  const int32_t* next_input = input_slots_.data();
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const StepNode& node = graph_.nodes[id];
    if (node.kind != StepNode::Kind::kKernel) continue;
    const auto bodies = subplans.find(id);
    const bool has_bodies = bodies != subplans.end();
    absl::StatusOr<std::unique_ptr<Kernel>> kernel = lowering.MakeKernel(
        id, {node.attrs, graph_.ConstantInputs(node), node.name, host,
             has_bodies ? bodies->second : absl::Span<const Subplan* const>(),
             /*shared_weights=*/nullptr, node.op->name, node.functions});
    if (!kernel.ok())
      return NodeError(kernel.status(), node.name, node.shown_op);
    const AsyncKernel* async_kernel = (*kernel)->AsAsync();
    has_async_kernels_ |= async_kernel != nullptr;
    instructions_.push_back(
        {.kernel = *std::move(kernel),
         .async_kernel = async_kernel,
         .input_slots = {next_input, node.inputs.size()},
         .first_output_slot = first_slots_[id],
         .num_outputs = static_cast<int32_t>(node.outputs.size()),
         .accepts_dead_inputs = node.op->accepts_dead_inputs,
         .always_runs = node.Has(op_traits::kRunsWhenDead),
         .has_bodies = has_bodies,
         .is_transfer = node.Has(op_traits::kTransfer),
         .node = id});
    next_input += node.inputs.size();
  }
  return absl::OkStatus();
}

void Plan::LinkInstructions() {
  constexpr int32_t kNoInstruction = -1;
  std::vector<int32_t> instruction_of(graph_.size(), kNoInstruction);
  // From a predecessor to a successor.
  std::vector<std::pair<int32_t, int32_t>> edges;
  size_t num_control_inputs = 0;
  for (const StepNode& node : graph_.nodes)
    num_control_inputs += node.control_inputs.size();
  control_inputs_.reserve(num_control_inputs);
  for (int32_t index = 0; index < std::ssize(instructions_); ++index) {
    const NodeId id = instructions_[index].node;
    instruction_of[id] = index;
    const auto wait_for = [&](NodeId other) {
      if (instruction_of[other] != kNoInstruction)
        edges.emplace_back(instruction_of[other], index);
    };
    for (const Endpoint input : graph_.nodes[id].inputs) wait_for(input.node);
    const size_t first_control = control_inputs_.size();
    for (const NodeId control : graph_.nodes[id].control_inputs) {
      wait_for(control);
      if (instruction_of[control] != kNoInstruction)
        control_inputs_.push_back(instruction_of[control]);
    }
    instructions_[index].control_inputs =
        absl::MakeConstSpan(control_inputs_).subspan(first_control);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

  successors_.reserve(edges.size());
  for (const auto& [from, to] : edges) {
    absl::Span<const int32_t>& successors = instructions_[from].successors;
    successors_.push_back(to);
    successors = {&successors_.back() - successors.size(),
                  successors.size() + 1};
    ++instructions_[to].num_predecessors;
  }
}

}  // namespace stepscope
