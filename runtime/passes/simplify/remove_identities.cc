#include "runtime/passes/simplify/remove_identities.h"

#include <algorithm>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

bool PassesInputsOn(const PassOptions& options, const StepGraph& graph,
                    const StepNode& node) {
  // One dead input kills all the outputs of an IdentityN.
  if (graph.has_dead_tensors && node.inputs.size() > 1) return false;
  return (options.remove_identities && node.Has(op_traits::kIdentity)) ||
         (options.remove_markers && node.Has(op_traits::kGradientMarker));
}

bool DoesNothing(const StepGraph& graph, const StepNode& node) {
  if (node.kind == StepNode::Kind::kFeed) return !graph.awaits_feeds;
  return node.control_inputs.empty() &&
         (node.kind != StepNode::Kind::kKernel || node.Is(op_names::kNoOp) ||
          node.Has(op_traits::kConstant));
}

// Whether waiting for an identity is the same as waiting for its producer. It
// is not if the tensor can be dead while the producer is not.
bool MayWaitForProducer(const StepGraph& graph, const StepNode& identity) {
  if (identity.inputs.size() != 1) return false;
  const StepNode& producer = graph.nodes[identity.inputs[0].node];
  // The feeds of an old-style loop's body may be dead too.
  return !graph.has_dead_tensors ||
         (producer.kind != StepNode::Kind::kFeed &&
          !producer.Has(op_traits::kMayGiveDeadTensor));
}

}  // namespace

void RemoveIdentities(const PassOptions& options, StepGraph& graph) {
  if (!options.remove_identities && !options.remove_markers) return;
  std::vector<bool> bypassed(graph.size());
  // An IdentityN runs all of these, even if only one of its outputs is read.
  std::vector<NodeId> joined;
  const auto bypass = [&](Endpoint& tensor) {
    if (bypassed[tensor.node])
      tensor = graph.nodes[tensor.node].inputs[tensor.port];
  };
  const auto bypass_wait = [&](NodeId& id) {
    if (bypassed[id] && MayWaitForProducer(graph, graph.nodes[id]))
      id = graph.nodes[id].inputs[0].node;
  };

  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    std::ranges::for_each(node.inputs, bypass);
    std::ranges::for_each(node.control_inputs, bypass_wait);
    std::erase_if(node.control_inputs, [&](NodeId control) {
      return options.remove_identities &&
             DoesNothing(graph, graph.nodes[control]);
    });
    if (node.Is(op_names::kNoOp) && DoesNothing(graph, node))
      node.removal_reason = "it waits for nothing";
    if (!PassesInputsOn(options, graph, node)) continue;

    // Whatever an earlier run of this pass noted is decided anew.
    std::erase_if(node.notes, [](const std::string& note) {
      return note.starts_with("not removed");
    });
    const auto is_elsewhere = [&](Endpoint input) {
      return graph.nodes[input.node].placement.device != node.placement.device;
    };
    if (!node.control_inputs.empty()) {
      node.notes.emplace_back("not removed: it waits for another node");
    } else if (std::ranges::any_of(node.inputs, is_elsewhere)) {
      node.notes.emplace_back("not removed: its input is on another device");
    } else {
      bypassed[id] = true;
      for (size_t i = 0; node.inputs.size() > 1 && i < node.inputs.size(); ++i)
        joined.push_back(node.inputs[i].node);
      node.removal_reason =
          node.inputs.size() == 1
              ? absl::StrCat("it only passes on '",
                             graph.nodes[node.inputs[0].node].name, "'")
              : "it only passes its inputs on";
    }
  }
  std::ranges::for_each(graph.fetches, bypass);
  std::ranges::for_each(graph.targets, bypass_wait);
  graph.KeepRunning(joined);
  graph.Compact();
}

}  // namespace stepscope
