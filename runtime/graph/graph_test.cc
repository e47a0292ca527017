#include "runtime/graph/graph.h"

#include "gtest/gtest.h"
#include "runtime/graph/dependency_order.h"
#include "runtime/graph/device_name.h"
#include "runtime/graph/graph_testing.h"

namespace stepscope {
namespace {

TEST(Graph, ResolvesNamesAndSuggestsTheNearest) {
  Graph graph;
  AddPlaceholder(graph, "image");
  AddNode(graph, "model/logits", "Identity", {"image"});
  EXPECT_EQ(*graph.ResolveTensor("image"), (Endpoint{0, 0}));
  EXPECT_EQ(*graph.ResolveTensor("model/logits:2"), (Endpoint{1, 2}));
  const auto message = [&](const char* name) {
    return std::string(graph.ResolveTensor(name).status().message());
  };
  EXPECT_EQ(message("imgae:0"),
            "the graph has no node 'imgae'; did you mean 'image'?");
  EXPECT_EQ(message("logits"),
            "the graph has no node 'logits'; did you mean 'model/logits'?");
  EXPECT_EQ(message("unrelated"), "the graph has no node 'unrelated'");
}

TEST(Literal, RepeatsItsLastValueOrZero) {
  const auto expand = [](const Tensor& leading) {
    return *Literal(DType::kInt32, {4}, leading).ToTensor(DefaultAllocator());
  };
  EXPECT_TRUE(AreIdentical(expand(Tensor::Vector<int32_t>({1, 2})),
                           Tensor::Vector<int32_t>({1, 2, 2, 2})));
  EXPECT_TRUE(
      AreIdentical(expand(Tensor()), Tensor::Vector<int32_t>({0, 0, 0, 0})));
}

TEST(DependencyOrder, FollowsALongChainWithoutRecursion) {
  constexpr int kNodes = 1'000'000;
  const NodeOrder order =
      DependencyOrder(kNodes, {0}, [](NodeId id, std::vector<NodeId>& needed) {
        if (id + 1 < kNodes) needed.push_back(id + 1);
      });
  ASSERT_EQ(order.nodes.size(), kNodes);
  EXPECT_EQ(order.nodes.front(), kNodes - 1);
  EXPECT_FALSE(order.on_cycle);
}

TEST(DependencyOrder, TellsACycleFromADiamond) {
  std::vector<std::vector<NodeId>> needs = {{1, 2}, {3}, {3}, {}};
  const auto order = [&] {
    return DependencyOrder(4, {0}, [&](NodeId id, std::vector<NodeId>& needed) {
      needed.insert(needed.end(), needs[id].begin(), needs[id].end());
    });
  };
  EXPECT_EQ(order().nodes, (std::vector<NodeId>{3, 1, 2, 0}));
  EXPECT_FALSE(order().on_cycle);
  needs[3] = {1};
  EXPECT_EQ(order().on_cycle, 1);
}

TEST(DeviceName, ReadsEverySpelling) {
  const auto canonical = [](const char* text) {
    return DeviceName::Parse(text)->ToString();
  };
  EXPECT_EQ(canonical("/gpu:0"), "/device:GPU:0");
  EXPECT_EQ(canonical("CPU:1"), "/device:CPU:1");
  EXPECT_EQ(canonical("/job:a/task:*/device:CPU"), "/job:a/device:CPU:*");
  EXPECT_EQ(canonical(""), "");
  for (const char* bad :
       {"/tpu:0", "/cpu", "/cpu:-1", "/job:", "/device:CPU:0:0"})
    EXPECT_FALSE(DeviceName::Parse(bad).ok()) << bad;
}

TEST(DeviceName, MatchesOnThePartsThatItHas) {
  const DeviceName device =
      *DeviceName::Parse("/job:a/replica:0/task:0/device:CPU:1");
  EXPECT_TRUE(DeviceName::Parse("/job:a/cpu:*")->Matches(device));
  EXPECT_FALSE(DeviceName::Parse("/cpu:0")->Matches(device));
  EXPECT_FALSE(DeviceName::Parse("/job:b")->Matches(device));
}

}  // namespace
}  // namespace stepscope
