#include "runtime/passes/fuse/fuse_elementwise.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/ops/fused_members.h"
#include "runtime/passes/ir/node_groups.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// `update` adds the last member's result to a variable, or subtracts it.
void Rewrite(std::vector<NodeId> members, std::optional<NodeId> update,
             StepGraph& graph) {
  std::vector<Endpoint> inputs;
  if (update) inputs.push_back(graph.nodes[*update].inputs[0]);
  for (const NodeId id : members) {
    for (const Endpoint input : graph.nodes[id].inputs) {
      if (std::ranges::count(members, input.node) +
              std::ranges::count(inputs, input) ==
          0)
        inputs.push_back(input);
    }
  }
  std::vector<Endpoint> values = inputs;
  MemberWriter writer;
  std::vector<int64_t> operands;
  for (const NodeId id : members) {
    for (const Endpoint input : graph.nodes[id].inputs)
      operands.push_back(std::ranges::find(values, input) - values.begin());
    values.push_back({id, 0});
    writer.Add(*graph.nodes[id].op, graph.nodes[id].attrs);
  }
  const int64_t count = std::ssize(inputs);
  if (update) {
    // The variable's handle stands for its value.
    operands.insert(operands.end(), {0, std::ssize(values) - 1});
    writer.Add(*FindOp(graph.nodes[*update].Is(op_names::kAssignAdd) ? "AddV2"
                                                                     : "Sub"),
               {});
  }
  const DType dtype = graph.TypeOf(values.back()).dtype;
  if (update) members.push_back(*update);
  StepNode& last = MergeIntoLast(members, graph);
  last.op = FindOp(update ? "_FusedUpdate" : "_FusedElementwise");
  last.attrs = {{"N", count},
                {"T", dtype},
                {"nodes", last.fused_nodes},
                {"operands", std::move(operands)}};
  writer.WriteTo(last.attrs);
  last.inputs = std::move(inputs);
}

// Its inputs must have equal shapes or sizes, which only the CPU's kernel
// checks.
bool IsGradient(const StepNode& node) {
  const ScalarExpression* expression = node.op->expression;
  return expression != nullptr && !expression->gives_truth() &&
         (expression->shapes() == OperandShapes::kEqual ||
          expression->shapes() == OperandShapes::kEqualSizes) &&
         kFloatTypes.Contains(node.outputs[0].dtype) &&
         expression->CpuLoops(DType::kFloat32).by_form[0] != nullptr;
}

// For each node, the update on a CPU that is the only use of its result.
std::vector<std::optional<NodeId>> UpdatesBy(absl::Span<const Device> devices,
                                             const StepGraph& graph) {
  std::vector<std::optional<NodeId>> updates(graph.size());
  const std::vector<int> uses = graph.CountUses();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (!node.Is(op_names::kAssignAdd) && !node.Is(op_names::kAssignSub))
      continue;
    const NodeId delta = node.inputs[1].node;
    if (uses[delta] == 1 && !devices[node.placement.device].is_gpu() &&
        graph.nodes[delta].placement.device == node.placement.device)
      updates[delta] = id;
  }
  return updates;
}

}  // namespace

bool IsFusibleElementwise(const StepNode& node) {
  return node.op->expression != nullptr && node.op->expression->is_fusible() &&
         kFloatTypes.Contains(node.outputs[0].dtype);
}

void FuseElementwise(absl::Span<const Device> devices, StepGraph& graph) {
  // Counting a short program as this many steps also bounds the members.
  constexpr int kLeastSteps = kMaxFusedSteps / kMaxFusedMembers;
  const auto steps_of = [&](const StepNode& node) {
    if (!IsFusibleElementwise(node) &&
        (!IsGradient(node) || devices[node.placement.device].is_gpu()))
      return 0;
    return std::max(int{kLeastSteps}, node.op->expression->program().num_steps);
  };
  std::vector<std::optional<NodeId>> updates = UpdatesBy(devices, graph);
  for (const std::vector<NodeId>& members :
       GroupNodes(graph, kMaxFusedSteps, steps_of)) {
    const std::optional<NodeId> update =
        std::exchange(updates[members.back()], {});
    int steps = kLeastSteps;
    for (const NodeId id : members) steps += steps_of(graph.nodes[id]);
    Rewrite(members, steps <= kMaxFusedSteps ? update : std::nullopt, graph);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (updates[id] && graph.nodes[id].op != nullptr &&
        graph.nodes[id].control_inputs.empty() && steps_of(graph.nodes[id]) > 0)
      Rewrite({id}, updates[id], graph);
  }
  graph.Compact();
}

}  // namespace stepscope
