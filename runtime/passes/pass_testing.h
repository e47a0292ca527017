// Runs the passes on a test's graph, and looks at the result.

#ifndef STEPSCOPE_RUNTIME_PASSES_PASS_TESTING_H_
#define STEPSCOPE_RUNTIME_PASSES_PASS_TESTING_H_

#include <algorithm>
#include <string>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "runtime/graph/function.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/passes/build/prune.h"
#include "runtime/passes/pipeline.h"

namespace stepscope {

inline const PassOptions kNoRewrites = {.remove_identities = false,
                                        .remove_markers = false,
                                        .fold_constants = false,
                                        .simplify_arithmetic = false,
                                        .merge_duplicates = false,
                                        .fuse = false,
                                        .fuse_elementwise = false};

// x -> a -> b, and a node of an op that we lack.
inline Graph Chain() {
  Graph graph;
  AddPlaceholder(graph, "x", {-1, 3});
  AddNode(graph, "a", "Neg", {"x"}, {{"T", DType::kFloat32}});
  AddNode(graph, "b", "Softmax", {"a"}, {{"T", DType::kFloat32}});
  AddNode(graph, "unneeded", "Exotic", {"a"});
  return graph;
}

// Doubles x for as long as it is finite, with the addition on `device`.
inline Graph OldStyleLoop(const std::string& device = "") {
  Graph graph;
  AddPlaceholder(graph, "x", {});
  AddNode(graph, "enter", "Enter", {"x"}, {{"frame_name", "loop"}});
  const NodeId enter = graph.size() - 1;
  // Its second input is the NextIteration below.
  graph.Add(
      {.name = "merge", .op = "Merge", .inputs = {{enter, 0}, {enter + 6, 0}}});
  AddNode(graph, "finite", "IsFinite", {"merge"});
  AddNode(graph, "condition", "LoopCond", {"finite"});
  AddNode(graph, "switch", "Switch", {"merge", "condition"});
  AddNode(graph, "twice", "AddV2", {"switch:1", "switch:1"}, {}, device);
  AddNode(graph, "next", "NextIteration", {"twice"});
  AddNode(graph, "exit", "Exit", {"switch:0"});
  return graph;
}

// Adds a function of one float32, with one result for each of the unary `ops`.
inline void AddUnaryFunction(Graph& graph, const std::string& name,
                             const std::vector<std::string>& ops,
                             const std::string& device = "") {
  Function function = {.name = name, .arguments = {{"x", DType::kFloat32}}};
  for (const std::string& op : ops) {
    function.outputs.push_back({"y", DType::kFloat32});
    function.results.push_back(
        {static_cast<NodeId>(function.body.size()), "y"});
    function.body.push_back({op, op, device, {{~0}}});
  }
  graph.AddFunction(std::make_shared<Function>(std::move(function)));
}

// Adds an If with a float32 condition, argument and result.
inline void AddIf(Graph& graph, const std::string& name,
                  const std::vector<std::string>& inputs,
                  const std::string& then_branch,
                  const std::string& else_branch) {
  const AttrValue floats = std::vector{DType::kFloat32};
  AddNode(graph, name, "If", inputs,
          {{"Tcond", DType::kFloat32},
           {"Tin", floats},
           {"Tout", floats},
           {"then_branch", AttrValue::Function{then_branch}},
           {"else_branch", AttrValue::Function{else_branch}}});
}

// Runs no pass but Prune.
inline StepGraph Pruned(const Graph& graph, const StepSignature& signature) {
  return Prune(graph, signature, DefaultAllocator()).value();
}

// Runs the whole pipeline, for two CPU devices.
inline absl::StatusOr<StepGraph> Build(const Graph& graph,
                                       const StepSignature& signature,
                                       const PassOptions& options = {},
                                       const SessionMemory& memory = {}) {
  const auto pool = *IntraOpPool::Create(1);
  Cancellation cancellation;
  return BuildStepGraph(
      graph, signature, MakeCpuDevices(kLocalTask, 2, DefaultAllocator()),
      options, {DefaultAllocator(), *pool, cancellation}, memory);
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

// The ops that users see for the nodes that run, as "MatMul Relu".
inline std::string Ops(const absl::StatusOr<StepGraph>& step) {
  if (!step.ok()) return step.status().ToString();
  std::vector<std::string_view> ops;
  for (const StepNode& node : step->nodes) {
    if (node.kind == StepNode::Kind::kKernel) ops.push_back(node.shown_op);
  }
  return absl::StrJoin(ops, " ");
}

inline StepNode NodeNamed(const absl::StatusOr<StepGraph>& step,
                          std::string_view name) {
  const std::vector<StepNode>& nodes = step.value().nodes;
  return nodes.at(std::ranges::find(nodes, name, &StepNode::name) -
                  nodes.begin());
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PASS_TESTING_H_
