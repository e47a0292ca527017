// What every plug-in does with a list of GraphNodes before it captures them.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GRAPH_NODES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GRAPH_NODES_H_

#include "runtime/devices/accelerator.h"

namespace stepscope {

// Checks the node that has this index in its list, but not its bodies' nodes.
inline absl::Status CheckGraphNode(const GraphNode& node, int index) {
  for (const int earlier : node.after) {
    if (earlier < 0 || earlier >= index)
      return absl::InternalError("a graph node waits for no earlier node");
  }
  const bool is_complete =
      node.kind == GraphNode::Kind::kWork
          ? node.work != nullptr
          : node.condition != nullptr && !node.bodies.empty() &&
                (node.kind == GraphNode::Kind::kIf || node.bodies.size() == 1);
  return is_complete ? absl::OkStatus()
                     : absl::InternalError(
                           "a graph node lacks its work, condition or body");
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GRAPH_NODES_H_
