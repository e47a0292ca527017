#include "runtime/passes/simplify/strip_checks.h"

#include "runtime/ops/op_traits.h"

namespace stepscope {

void StripChecks(StepGraph& graph) {
  for (StepNode& node : graph.nodes) {
    for (StepGraph& body : node.bodies) StripChecks(body);
    if (!node.Has(op_traits::kCheck)) continue;
    const bool passes_input_on = !node.outputs.empty();
    node.notes.push_back(absl::StrCat("stripped: its op was ", node.shown_op));
    node.shown_op = passes_input_on ? "Identity" : "NoOp";
    // Where tensors may be dead, its input is what keeps it inside its branch.
    const bool keeps_input = passes_input_on || graph.has_dead_tensors;
    node.inputs.resize(keeps_input ? 1 : 0);
    node.op = FindOp(keeps_input ? "Identity" : "NoOp");
    node.attrs = {};
    if (keeps_input) {
      node.outputs = {graph.TypeOf(node.inputs[0])};
      node.attrs.Set("T", node.outputs[0].dtype);
    }
  }
  graph.Compact();
}

}  // namespace stepscope
