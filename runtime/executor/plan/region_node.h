// A region is a node whose one body holds a run of nodes on one GPU, which can
// be compiled together; see executor/regions. Users never see it. It has the
// name and the shown op of its first computing member, and its attributes keep
// what messages and listings need to show the members in its place.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_PLAN_REGION_NODE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_PLAN_REGION_NODE_H_

#include <string_view>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

inline constexpr std::string_view kRegionOp = "_GpuRegion";

namespace region_attrs {

// For each output, the name, the shown op and the port of the member that
// makes it.
inline constexpr std::string_view kOutputNodes = "output_nodes";
inline constexpr std::string_view kOutputOps = "output_ops";
inline constexpr std::string_view kOutputPorts = "output_ports";
// The control edges across the region's border, each as two names: the node
// that is waited for, and then the node that waits. An edge between two regions
// is listed only in the region that waits.
inline constexpr std::string_view kControlEdges = "control_edges";
// Whether all other GPU work of the step is queued before the region starts.
inline constexpr std::string_view kIsLast = "is_last";

}  // namespace region_attrs

// A tensor, as users know it. The names belong to the graph.
struct ShownTensor {
  std::string_view node;
  std::string_view op;
  int64_t port = 0;
};

inline ShownTensor ShownTensorOf(const StepGraph& graph, Endpoint tensor) {
  const StepNode& node = graph.nodes[tensor.node];
  if (!node.Is(kRegionOp)) return {node.name, node.shown_op, tensor.port};
  return {node.attrs.Strings(region_attrs::kOutputNodes)[tensor.port],
          node.attrs.Strings(region_attrs::kOutputOps)[tensor.port],
          node.attrs.Ints(region_attrs::kOutputPorts)[tensor.port]};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_PLAN_REGION_NODE_H_
