#include "runtime/passes/ir/step_graph.h"

#include "runtime/passes/ir/describe_tensors.h"
#include "runtime/passes/pass_testing.h"

namespace stepscope {
namespace {

TEST(StepGraph, CompactOrdersTheNodesAndRecordsThoseThatWent) {
  StepGraph step = Pruned(Chain(), {{"x"}, {"b"}});
  const NodeId b = step.fetches[0].node;
  step.nodes[step.nodes[b].inputs[0].node].removal_reason = "replaced";
  const Endpoint added = step.AddReshape(b, "flat", {step.feeds[0], 0}, {6});
  step.nodes[b].inputs = {added};
  step.Compact();
  EXPECT_EQ(Kernels(step), "b/_flat b");
  EXPECT_EQ(step.nodes[step.fetches[0].node].name, "b");
  ASSERT_EQ(step.removed.size(), 1);
  EXPECT_EQ(step.removed[0].name, "a");
  EXPECT_EQ(step.removed[0].reason, "replaced");
}

TEST(StepGraph, KeepRunningMakesTargetsOnlyOfNodesWithoutReaders) {
  StepGraph step = Pruned(Chain(), {{"x"}, {"b"}});
  const NodeId b = step.fetches[0].node;
  step.fetches = step.nodes[b].inputs;
  step.KeepRunning({step.fetches[0].node, b, b});
  EXPECT_EQ(step.targets, std::vector{b});
}

TEST(DescribeTensors, GoesOnPastAnUnknownOp) {
  Graph graph = Chain();
  AddConstant(graph, "dims", Tensor::Vector<int32_t>({4, 5}));
  AddNode(graph, "reshaped", "Reshape", {"unneeded", "dims"},
          {{"T", DType::kInt8}});
  const std::vector<std::vector<TensorType>> types = DescribeTensors(graph);
  EXPECT_EQ(types[*graph.FindNode("b")][0].shape, Shape({-1, 3}));
  EXPECT_TRUE(types[*graph.FindNode("unneeded")].empty());
  EXPECT_EQ(types.back().at(0).dtype, DType::kInt8);
  EXPECT_EQ(types.back().at(0).shape, Shape({4, 5}));
}

}  // namespace
}  // namespace stepscope
