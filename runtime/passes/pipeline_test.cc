#include "runtime/passes/ir/describe_tensors.h"
#include "runtime/passes/pass_testing.h"

namespace stepscope {
namespace {

const PassOptions kNoRewrites = {.remove_identities = false,
                                 .remove_markers = false,
                                 .fold_constants = false,
                                 .simplify_arithmetic = false,
                                 .merge_duplicates = false,
                                 .fuse = false,
                                 .fuse_elementwise = false};

Graph Chain() {
  Graph graph;
  AddPlaceholder(graph, "x", {-1, 3});
  AddNode(graph, "a", "Neg", {"x"}, {{"T", DType::kFloat32}});
  AddNode(graph, "b", "Softmax", {"a"}, {{"T", DType::kFloat32}});
  AddNode(graph, "unneeded", "Exotic", {"a"});
  return graph;
}

TEST(Prune, KeepsWhatIsNeededAndStopsAtFeeds) {
  EXPECT_EQ(Kernels(Build(Chain(), {{"x"}, {"b"}})), "a b");
  EXPECT_EQ(Kernels(Build(Chain(), {{"a:0"}, {"b"}})), "b");
  EXPECT_EQ(Kernels(Build(Chain(), {{"x"}, {}, {"a", "x"}})), "a");
}

TEST(Prune, TypesAFeedOfAnUnknownOpByItsReader) {
  Graph graph;
  AddNode(graph, "next", "IteratorGetNext");
  AddNode(graph, "a", "Neg", {"next:1"}, {{"T", DType::kInt64}});
  EXPECT_EQ(NodeNamed(Build(graph, {{"next:1"}, {"a"}}), "next/_feed_1")
                .outputs[0]
                .dtype,
            DType::kInt64);
}

TEST(Prune, RefusesAFaultySignature) {
  const auto error = [](const StepSignature& signature) {
    return Kernels(Build(Chain(), signature));
  };
  EXPECT_EQ(
      error({{}, {"b"}}),
      "INVALID_ARGUMENT: node 'x' (Placeholder): the step needs a value for "
      "this float32[?,3] placeholder, but it is not fed [stepscope/node='x']");
  EXPECT_EQ(
      error({{"x"}, {"nowhere"}}),
      "NOT_FOUND: cannot fetch 'nowhere': the graph has no node 'nowhere'");
  EXPECT_EQ(
      error({{"x"}, {"b:1"}}),
      "INVALID_ARGUMENT: there is no tensor 'b:1': node 'b' (Softmax) has 1 "
      "output");
  EXPECT_EQ(error({{"x", "x:0"}, {"b"}}),
            "INVALID_ARGUMENT: 'x:0' is fed twice");
  EXPECT_EQ(error({{"x"}, {"x"}}),
            "INVALID_ARGUMENT: 'x' is both fed and fetched");
  EXPECT_TRUE(absl::IsInvalidArgument(Build(Chain(), {}).status()));
}

TEST(Prune, ListsEveryMissingOpAtOnce) {
  Graph graph = Chain();
  AddNode(graph, "again", "Exotic", {"unneeded"});
  AddNode(graph, "ours", "_MatMulWithEpilogue", {"again"});
  const absl::Status status = Build(graph, {{}, {"ours"}}).status();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_TRUE(status.message().starts_with(
      "the step needs 2 ops that Stepscope lacks:\n  Exotic (node 'unneeded' "
      "and 1 more)\n  _MatMulWithEpilogue (node 'ours')\n"))
      << status;
}

TEST(Prune, RefusesACycle) {
  Graph graph;
  graph.Add({.name = "a", .op = "Neg", .inputs = {{0, 0}}});
  EXPECT_EQ(Build(graph, {{}, {"a"}}).status().message(),
            "node 'a' (Neg): it depends on itself: the graph has a cycle");
}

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

TEST(RemoveIdentities, KeepsOnlyThoseThatWaitOrMove) {
  Graph graph = Chain();
  AddNode(graph, "idle", "NoOp");
  AddNode(graph, "plain", "Identity", {"a", "^idle"});
  AddNode(graph, "waits", "Identity", {"plain", "^b"});
  AddNode(graph, "moves", "Identity", {"waits"}, {}, "/cpu:1");
  const StepSignature signature{{"x"}, {"moves", "plain"}};
  const auto step = Build(graph, signature);
  EXPECT_EQ(Kernels(step), "a b waits moves");
  EXPECT_EQ(step->nodes[step->fetches[1].node].name, "a");
  EXPECT_EQ(NodeNamed(step, "waits").notes,
            std::vector<std::string>{"not removed: it waits for another node"});
  EXPECT_EQ(Kernels(Build(graph, signature, kNoRewrites)),
            "a idle plain b waits moves");
}

TEST(FoldConstants, FoldsKnownShapesAndEveryOutput) {
  Graph graph;
  AddPlaceholder(graph, "x", {2, 3});
  AddNode(graph, "shape", "Shape", {"x"});
  AddNode(graph, "sizes", "Unpack", {"shape"}, {{"num", 2}});
  AddNode(graph, "area", "Mul", {"sizes:0", "sizes:1"});
  const StepSignature signature{{"x"}, {"area", "sizes:1"}};
  const auto step = Build(graph, signature);
  ASSERT_EQ(Kernels(step), "");
  EXPECT_TRUE(
      AreIdentical(*step->ConstantOf(step->fetches[0]), Tensor::Scalar(6)));
  EXPECT_TRUE(
      AreIdentical(*step->ConstantOf(step->fetches[1]), Tensor::Scalar(3)));
  EXPECT_EQ(Kernels(Build(graph, signature, kNoRewrites)), "shape sizes area");
}

TEST(FoldConstants, LeavesWhatIsLargeStatefulOrFaulty) {
  Graph graph;
  AddConstant(graph, "dims", Tensor::Vector<int32_t>({100}));
  AddConstant(graph, "zero", Tensor::Scalar(0));
  AddNode(graph, "large", "Fill", {"dims", "zero"});
  AddNode(graph, "random", "RandomUniform", {"dims"},
          {{"dtype", DType::kFloat32}});
  AddNode(graph, "faulty", "Div", {"zero", "zero"});
  const StepSignature signature{{}, {"large", "random", "faulty"}};
  EXPECT_EQ(Kernels(Build(graph, signature, {.max_folded_bytes = 400})),
            "random faulty");
  const auto step = Build(graph, signature, {.max_folded_bytes = 399});
  EXPECT_EQ(
      NodeNamed(step, "large").notes,
      std::vector<std::string>{"not folded: its int32[100] result is above "
                               "max_folded_constant_in_bytes (399)"});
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
