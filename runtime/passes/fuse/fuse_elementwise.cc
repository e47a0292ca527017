#include "runtime/passes/fuse/fuse_elementwise.h"

#include <algorithm>

#include "runtime/ops/evaluate.h"
#include "runtime/passes/ir/node_groups.h"

namespace stepscope {
namespace {

constexpr std::string_view kFusedOp = "_FusedElementwise";

void Rewrite(const std::vector<NodeId>& members, StepGraph& graph) {
  std::vector<Endpoint> inputs;
  for (const NodeId id : members) {
    for (const Endpoint input : graph.nodes[id].inputs) {
      if (std::ranges::count(members, input.node) +
              std::ranges::count(inputs, input) ==
          0)
        inputs.push_back(input);
    }
  }
  std::vector<Endpoint> values = inputs;
  std::vector<std::string> ops;
  std::vector<int64_t> operands;
  for (const NodeId id : members) {
    for (const Endpoint input : graph.nodes[id].inputs)
      operands.push_back(std::ranges::find(values, input) - values.begin());
    values.push_back({id, 0});
    ops.emplace_back(graph.nodes[id].op->name);
  }
  StepNode& last = MergeIntoLast(members, graph);
  last.op = FindOp(kFusedOp);
  last.attrs = {{"N", std::ssize(inputs)},
                {"ops", std::move(ops)},
                {"nodes", last.fused_nodes},
                {"operands", std::move(operands)}};
  last.inputs = std::move(inputs);
}

}  // namespace

bool ElementwiseOps::Has(const StepNode& node) {
  const auto [known, is_new] = known_.try_emplace(node.op);
  // The kernel knows which ops it has a loop for.
  if (is_new)
    known->second =
        MakeKernel(kFusedOp,
                   {{"ops", std::vector{std::string(node.op->name)}},
                    {"nodes", std::vector{node.name}},
                    {"operands", std::vector<int64_t>(node.inputs.size())}},
                   {DType::kFloat32})
            .ok();
  return known->second;
}

void FuseElementwise(StepGraph& graph) {
  ElementwiseOps ops;
  const auto may_join = [&](const StepNode& node) {
    return node.outputs[0].dtype == DType::kFloat32 &&
           graph.TypeOf(node.inputs[0]).dtype == DType::kFloat32 &&
           ops.Has(node);
  };
  for (const std::vector<NodeId>& members :
       GroupNodes(graph, kMaxElementwiseMembers, may_join))
    Rewrite(members, graph);
  graph.Compact();
}

}  // namespace stepscope
