#include "runtime/passes/simplify/remove_dead_branches.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

bool MayHaveEffect(const StepNode& node) {
  return node.op->stateful && !node.inputs.empty() &&
         !node.Has(op_traits::kReadsVariable);
}

// The nodes whose second output is used, which for a Merge counts its inputs.
absl::flat_hash_set<NodeId> ReadAtSecondPort(const StepGraph& graph) {
  absl::flat_hash_set<NodeId> nodes;
  const auto note = [&](Endpoint tensor) {
    if (tensor.port == 1) nodes.insert(tensor.node);
  };
  for (const StepNode& node : graph.nodes)
    std::ranges::for_each(node.inputs, note);
  std::ranges::for_each(graph.fetches, note);
  return nodes;
}

}  // namespace

bool RemoveDeadBranches(StepGraph& graph) {
  if (!graph.has_dead_tensors) return false;
  const absl::flat_hash_set<NodeId> counts_inputs = ReadAtSecondPort(graph);
  std::vector<bool> never_runs(graph.size());
  absl::flat_hash_set<Endpoint> untaken;
  const auto is_dead = [&](Endpoint tensor) {
    return never_runs[tensor.node] || untaken.contains(tensor);
  };
  const auto is_skipped = [&](NodeId id) -> bool { return never_runs[id]; };

  Replacements replacements;
  // These run even if only a branch that is never taken reads them.
  std::vector<NodeId> effects;
  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    if (node.kind != StepNode::Kind::kKernel) continue;
    replacements.ApplyTo(node.inputs);
    never_runs[id] =
        node.op->accepts_dead_inputs
            ? !node.inputs.empty() && std::ranges::all_of(node.inputs, is_dead)
            : std::ranges::any_of(node.inputs, is_dead) ||
                  std::ranges::any_of(node.control_inputs, is_skipped);
    if (!never_runs[id] && MayHaveEffect(node)) effects.push_back(id);
    if (never_runs[id]) {
      node.removal_reason = "it is on a branch that is never taken";
    } else if (node.Has(op_traits::kSwitch)) {
      const Tensor* predicate = graph.ConstantOf(node.inputs[1]);
      if (predicate == nullptr || predicate->rank() != 0) continue;
      const int32_t taken = *predicate->data<bool>() ? 1 : 0;
      untaken.insert({id, 1 - taken});
      if (node.control_inputs.empty())
        replacements.Add({id, taken}, node.inputs[0]);
      node.removal_reason = "its predicate is constant";
    } else if (node.Has(op_traits::kMerge) && !counts_inputs.contains(id) &&
               std::erase_if(node.inputs, is_dead) > 0) {
      node.attrs.Set("N", std::ssize(node.inputs));
      if (node.inputs.size() == 1 && node.control_inputs.empty())
        replacements.Add({id, 0}, node.inputs[0]);
      node.removal_reason = "only one of its branches is ever taken";
    }
  }
  const int size_before = graph.size();
  replacements.ApplyTo(graph.fetches);
  graph.KeepRunning(effects);
  graph.Compact();
  graph.has_dead_tensors =
      graph.is_frame || graph.AnyNodeHas(op_traits::kMayGiveDeadTensor);
  return graph.size() < size_before;
}

}  // namespace stepscope
