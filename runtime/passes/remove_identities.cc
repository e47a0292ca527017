#include "runtime/passes/remove_identities.h"

#include <algorithm>
#include <optional>

namespace stepscope {
namespace {

bool PassesInputOn(const StepNode& node) {
  return node.Is("Identity") || node.Is("StopGradient") ||
         node.Is("PreventGradient") || node.Is("Snapshot") ||
         node.Is("PlaceholderWithDefault");
}

bool DoesNothing(const StepNode& node) {
  return node.control_inputs.empty() && (node.kind != StepNode::Kind::kKernel ||
                                         node.Is("NoOp") || node.Is("Const"));
}

}  // namespace

void RemoveIdentities(StepGraph& graph) {
  // What to read in place of each removed node.
  std::vector<std::optional<Endpoint>> sources(graph.size());
  const auto bypass = [&](Endpoint& tensor) {
    tensor = sources[tensor.node].value_or(tensor);
  };
  const auto bypass_wait = [&](NodeId& id) {
    if (sources[id]) id = sources[id]->node;
  };

  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    std::ranges::for_each(node.inputs, bypass);
    std::ranges::for_each(node.control_inputs, bypass_wait);
    std::erase_if(node.control_inputs, [&](NodeId control) {
      return DoesNothing(graph.nodes[control]);
    });
    if (node.Is("NoOp") && DoesNothing(node))
      node.removal_reason = "it waits for nothing";
    if (!PassesInputOn(node)) continue;

    // Whatever an earlier run of this pass noted is decided anew.
    std::erase_if(node.notes, [](const std::string& note) {
      return note.starts_with("not removed");
    });
    if (!node.control_inputs.empty()) {
      node.notes.emplace_back("not removed: it waits for another node");
    } else if (graph.nodes[node.inputs[0].node].placement.device !=
               node.placement.device) {
      node.notes.emplace_back("not removed: its input is on another device");
    } else {
      sources[id] = node.inputs[0];
      node.removal_reason = absl::StrCat(
          "it only passes on '", graph.nodes[node.inputs[0].node].name, "'");
    }
  }
  std::ranges::for_each(graph.fetches, bypass);
  std::ranges::for_each(graph.targets, bypass_wait);
  graph.Compact();
}

}  // namespace stepscope
