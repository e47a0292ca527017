// What a step puts into a graph, and what it wants from it.

#ifndef STEPSCOPE_RUNTIME_GRAPH_STEP_SIGNATURE_H_
#define STEPSCOPE_RUNTIME_GRAPH_STEP_SIGNATURE_H_

#include <string>
#include <vector>

namespace stepscope {

struct StepSignature {
  // Tensors, as "node" or "node:1". Any tensor may be fed.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  // Nodes that run for their effects.
  std::vector<std::string> targets;

  auto operator<=>(const StepSignature&) const = default;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_STEP_SIGNATURE_H_
