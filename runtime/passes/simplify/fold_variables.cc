#include "runtime/passes/simplify/fold_variables.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/variable.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

bool BodiesNameVariables(const StepNode& node) {
  return std::ranges::any_of(node.bodies, [](const StepGraph& body) {
    return std::ranges::any_of(body.nodes, [](const StepNode& inner) {
      return inner.Has(op_traits::kVariable) || BodiesNameVariables(inner);
    });
  });
}

}  // namespace

absl::StatusOr<Tensor> HandleOfVariable(const StepNode& node,
                                        const KernelHost& host,
                                        const StepResources& resources) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Kernel> kernel,
                   node.op->cpu({node.attrs, {}, node.name, &host}));
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                   RunKernel(*kernel, {}, 1, resources));
  return std::move(outputs[0]);
}

void FoldVariables(const KernelHost& host, const StepResources& resources,
                   StepGraph& graph) {
  if (std::ranges::any_of(graph.nodes, BodiesNameVariables)) return;

  // Two nodes may name one variable, so uses are told apart by the object.
  std::vector<Tensor> handles(graph.size());
  absl::flat_hash_set<const Object*> maybe_written;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (node.Has(op_traits::kVariable))
      handles[id] = HandleOfVariable(node, host, resources).value_or(Tensor());
    if (node.Has(op_traits::kReadsVariable)) continue;
    for (const Endpoint input : node.inputs)
      maybe_written.insert(handles[input.node].object());
  }

  for (StepNode& node : graph.nodes) {
    std::erase_if(node.control_inputs, [&](NodeId control) {
      return graph.ConstantOf({control, 0}) != nullptr;
    });
    if (!node.Is(op_names::kReadVariable)) continue;
    const NodeId source = node.inputs[0].node;
    const auto* variable =
        dynamic_cast<const Variable*>(handles[source].object());
    if (variable == nullptr || maybe_written.contains(variable)) {
      node.notes.emplace_back("not folded: the step may write the variable");
    } else if (!node.control_inputs.empty() ||
               !graph.nodes[source].control_inputs.empty()) {
      node.notes.emplace_back("not folded: it waits for another node");
    } else {
      // Taken first, so that a write in between makes the plan stale, not
      // wrong.
      const uint64_t version = variable->version();
      absl::StatusOr<Tensor> value = variable->Read(node.outputs[0].dtype);
      if (!value.ok()) continue;
      graph.folded_variables.push_back({handles[source], version});
      node.notes.emplace_back("folded: the step only reads this variable");
      node.removal_reason =
          "the step only reads this variable, so it was folded into its "
          "readers";
      MakeConstant(node, *std::move(value));
    }
  }
  graph.Compact();
}

}  // namespace stepscope
