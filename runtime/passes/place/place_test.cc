#include "runtime/passes/place/place.h"

#include "runtime/passes/pass_testing.h"
#include "runtime/passes/place/partition.h"
#include "runtime/passes/place/place_by_costs.h"

namespace stepscope {
namespace {

TEST(Place, FollowsRequestsAndColocation) {
  Graph graph = Chain();
  AddNode(graph, "pinned", "Neg", {"b"}, {}, "/cpu:1");
  AddNode(graph, "beside", "Softmax", {"pinned"},
          {{"_class", std::vector<std::string>{"loc:@pinned", "loc:@gone"}}});
  const auto step = Build(graph, {{"x"}, {"beside"}});
  EXPECT_EQ(NodeNamed(step, "b").placement.device, 0);
  EXPECT_EQ(NodeNamed(step, "pinned").placement.reason, "asked for /cpu:1");
  EXPECT_EQ(NodeNamed(step, "beside").placement.device, 1);
  EXPECT_FALSE(NodeNamed(step, "beside").placement.soft);

  AddNode(graph, "torn", "NoOp", {},
          {{"_class", std::vector<std::string>{"loc:@pinned"}}}, "/cpu:0");
  EXPECT_FALSE(Build(graph, {{}, {}, {"torn"}}).ok());
  EXPECT_TRUE(NodeNamed(Build(graph, {{}, {}, {"torn"}},
                              {.soft_placement = SoftPlacement::kWithinTask}),
                        "torn")
                  .placement.soft);
}

TEST(Place, RelaxesOnlyWhatItIsAllowedTo) {
  for (const std::string device : {"/gpu:0", "/job:ps/cpu:0"}) {
    Graph graph = Chain();
    AddNode(graph, "far", "Softmax", {"a"}, {}, device);
    EXPECT_FALSE(Build(graph, {{"x"}, {"b"}}).ok());
    EXPECT_TRUE(
        Build(graph, {{"x"}, {"b"}}, {.place_pruned_graph = true}).ok());
    EXPECT_EQ(Build(graph, {{"x"}, {"far"}},
                    {.soft_placement = SoftPlacement::kWithinTask})
                  .ok(),
              device == "/gpu:0");
    EXPECT_TRUE(NodeNamed(Build(graph, {{"x"}, {"far"}},
                                {.soft_placement = SoftPlacement::kAnywhere}),
                          "far")
                    .placement.soft);
  }
}

int DeviceOf(const absl::StatusOr<StepGraph>& step, std::string_view node) {
  return NodeNamed(step, node).placement.device;
}

TEST(Place, KeepsAVariableAndItsUsersOnItsFirstDevice) {
  Graph graph;
  AddNode(graph, "v", "VarHandleOp", {},
          {{"dtype", DType::kFloat32}, {"shape", Shape()}});
  AddNode(graph, "read", "ReadVariableOp", {"v"}, {{"dtype", DType::kFloat32}});
  const StepSignature read = {{}, {"read"}};
  ResourceHomes homes;
  EXPECT_EQ(DeviceOf(Build(graph, read, {.pins = {{"v", "/cpu:1"}}},
                           {.homes = &homes}),
                     "read"),
            1);
  EXPECT_EQ(DeviceOf(Build(graph, read, {}, {.homes = &homes}), "read"), 1);
  EXPECT_EQ(DeviceOf(Build(graph, read), "read"), 0);
}

TEST(Place, FollowsThePinOfTheLongestScope) {
  Graph graph = Chain();
  AddNode(graph, "net/a", "Softmax", {"x"}, {}, "/cpu:0");
  AddNode(graph, "net/head/b", "Softmax", {"net/a"});
  AddNode(graph, "network", "Softmax", {"net/head/b"});
  const auto step =
      Build(graph, {{"x"}, {"network"}},
            {.pins = {{"net", "/cpu:1"}, {"net/head", "/cpu:0"}}});
  EXPECT_EQ(DeviceOf(step, "net/a"), 1);
  EXPECT_EQ(DeviceOf(step, "net/head/b"), 0);
  EXPECT_EQ(DeviceOf(step, "network"), 0);
}

TEST(PlaceByCosts, SpreadsOnlyBranchesThatRepayATransfer) {
  Graph graph = Chain();
  AddNode(graph, "other", "Exp", {"x"});
  StepGraph step = Build(graph, {{"x"}, {"a", "other"}}).value();
  EXPECT_FALSE(PlaceByCosts({{"a", 1000}, {"other", 1000}}, 2, step));
  EXPECT_EQ(DeviceOf(step, "other"), 0);
  EXPECT_TRUE(PlaceByCosts({{"a", 1'000'000}, {"other", 1'000'000}}, 2, step));
  EXPECT_NE(DeviceOf(step, "a"), DeviceOf(step, "other"));
}

TEST(Partition, SendsATensorOnceAndCopiesAConstant) {
  Graph graph = Chain();
  AddConstant(graph, "two", Tensor::Scalar(2.F));
  AddNode(graph, "scaled", "Mul", {"a", "two"}, {}, "/cpu:1");
  AddNode(graph, "y", "Sub", {"scaled", "a"}, {}, "/cpu:1");
  StepGraph step = Build(graph, {{"x"}, {"y"}}, kNoRewrites).value();
  Partition(MakeCpuDevices(kLocalTask, 2, DefaultAllocator()), step);
  EXPECT_EQ(Ops(step), "Neg _Send _Recv Mul Sub");
  EXPECT_EQ(DeviceOf(step, "a/_send_0_to_1"), 0);
  EXPECT_EQ(DeviceOf(step, "a/_recv_0_to_1"), 1);
  EXPECT_EQ(DeviceOf(step, "two/_copy_0_to_1"), 1);
}

}  // namespace
}  // namespace stepscope
