#include "runtime/passes/simplify/variable_handles.h"

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {

VariableHandles::VariableHandles(
    const StepGraph& graph,
    absl::FunctionRef<Tensor(const StepNode&)> handle_of) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.nodes[id].Has(op_traits::kVariable))
      handles_[&graph][{id, 0}] = handle_of(graph.nodes[id]);
  }
  Follow(graph);
}

Tensor VariableHandles::Of(const StepGraph& graph, Endpoint tensor) const {
  const Handles& known = handles_.at(&graph);
  const auto found = known.find(tensor);
  return found != known.end() ? found->second : Tensor();
}

void VariableHandles::Follow(const StepGraph& graph) {
  Handles& known = handles_[&graph];
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (!node.bodies.empty()) {
      FollowIntoBodies(graph, id);
      continue;
    }
    if (node.Has(op_traits::kReadsVariable | op_traits::kTestsInitialisation) ||
        node.Is(op_names::kVariableShape))
      continue;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const Tensor handle = Of(graph, node.inputs[i]);
      if (!handle.has_value()) continue;
      if (node.Has(op_traits::kIdentity)) {
        known[{id, i}] = handle;
      } else if (node.Has(op_traits::kUpdatesVariable) &&
                 node.attrs.Find("validate_shape") == nullptr) {
        written_.insert(handle.object());
        // An update of an old-style variable passes the variable on.
        if (i == 0 && !node.outputs.empty() &&
            IsReference(node.outputs[0].dtype))
          known[{id, 0}] = handle;
      } else {
        Lose(handle);
      }
    }
  }
}

void VariableHandles::FollowIntoBodies(const StepGraph& graph, NodeId id) {
  const StepNode& node = graph.nodes[id];
  const bool is_loop = node.Has(op_traits::kWhile);
  const bool passes_arguments = is_loop || node.Has(op_traits::kConditional);
  const int first = FirstArgument(node, node.bodies[0]);
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    const Tensor handle = Of(graph, node.inputs[i]);
    if (!handle.has_value()) continue;
    if (!passes_arguments || i < first ||
        (is_loop && !PassesThrough(node.bodies[1], i))) {
      Lose(handle);
      continue;
    }
    for (const StepGraph& body : node.bodies)
      handles_[&body][{body.feeds[i - first], 0}] = handle;
    if (is_loop) handles_[&graph][{id, i}] = handle;
  }
  for (const StepGraph& body : node.bodies) {
    Follow(body);
    for (int i = 0; i < std::ssize(body.fetches); ++i) {
      if (!is_loop || &body != &node.bodies[1] || !PassesThrough(body, i))
        Lose(Of(body, body.fetches[i]));
    }
  }
}

// Anything may happen to a variable whose handle goes out of sight.
void VariableHandles::Lose(const Tensor& handle) {
  written_.insert(handle.object());
  reshaped_.insert(handle.object());
}

}  // namespace stepscope
