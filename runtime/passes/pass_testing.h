// Runs the passes on a test's graph, and looks at the result.

#ifndef STEPSCOPE_RUNTIME_PASSES_PASS_TESTING_H_
#define STEPSCOPE_RUNTIME_PASSES_PASS_TESTING_H_

#include <algorithm>
#include <string>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/passes/pipeline.h"

namespace stepscope {

// On two CPU devices.
inline absl::StatusOr<StepGraph> Build(const Graph& graph,
                                       const StepSignature& signature,
                                       const PassOptions& options = {}) {
  const auto pool = *IntraOpPool::Create(1);
  Cancellation cancellation;
  return BuildStepGraph(graph, signature,
                        MakeCpuDevices(kLocalTask, 2, DefaultAllocator()),
                        options, {DefaultAllocator(), *pool, cancellation});
}

// The nodes that run, as "a b c". A fused kernel reads "conv+bias".
inline std::string Kernels(const absl::StatusOr<StepGraph>& step) {
  if (!step.ok()) return step.status().ToString();
  std::vector<std::string> names;
  for (const StepNode& node : step->nodes) {
    if (node.kind == StepNode::Kind::kKernel)
      names.push_back(node.fused_nodes.empty()
                          ? node.name
                          : absl::StrJoin(node.fused_nodes, "+"));
  }
  return absl::StrJoin(names, " ");
}

inline StepNode NodeNamed(const absl::StatusOr<StepGraph>& step,
                          std::string_view name) {
  const std::vector<StepNode>& nodes = step.value().nodes;
  return nodes.at(std::ranges::find(nodes, name, &StepNode::name) -
                  nodes.begin());
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PASS_TESTING_H_
