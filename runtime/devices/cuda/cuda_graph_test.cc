#include "runtime/devices/cuda/cuda_graph.h"

#include <deque>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/devices/cuda/cuda_status.h"
#include "runtime/devices/cuda/fake_graph_api.h"
#include "runtime/devices/work/work.h"

namespace stepscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using Nodes = std::vector<GraphNode>;

struct StatefulRoutine final : CudaRoutine {
  const char* name() const override { return "stateful"; }
  bool has_hidden_state() const override { return true; }
  absl::Status Queue(const CallOperands& /*operands*/, void* /*workspace*/,
                     cudaStream_t /*stream*/) const override {
    return absl::OkStatus();
  }
};

// Each word of the work's name becomes a CUDA node, as with a library's call.
absl::Status QueueWords(const Work& work, cudaStream_t /*stream*/) {
  FakeGraphApi& api = FakeGraphApi::Get();
  for (const std::string_view word :
       absl::StrSplit(work.name, ' ', absl::SkipEmpty())) {
    if (word == "refusal") return absl::UnimplementedError("a refusal");
    api.is_invalidated |= word == "wait";
    RETURN_IF_ERROR(FromCuda(
        api.Queue(std::string(word), word == "fill" ? cudaGraphNodeTypeMemset
                                     : word == "empty"
                                         ? cudaGraphNodeTypeEmpty
                                         : cudaGraphNodeTypeKernel),
        word));
  }
  return absl::OkStatus();
}

class CudaGraphTest : public testing::Test {
 protected:
  CudaGraphTest() { api_ = {}; }
  ~CudaGraphTest() override { EXPECT_EQ(api_.capturing, nullptr); }

  GraphNode Node(const char* words, std::vector<int> after = {}) {
    return {.work = &work_.emplace_back(words), .after = std::move(after)};
  }

  GraphNode Stateful(const char* words) {
    return {.work = &work_.emplace_back(
                words, RoutineRun{std::make_shared<StatefulRoutine>()})};
  }

  GraphNode If(std::vector<Nodes> bodies, std::vector<int> after = {}) {
    return {GraphNode::Kind::kIf, nullptr, std::move(after), this,
            std::move(bodies)};
  }

  GraphNode While(Nodes body, std::vector<int> after = {}) {
    return {GraphNode::Kind::kWhile,
            nullptr,
            std::move(after),
            this,
            {std::move(body)}};
  }

  // Returns the graph that was instantiated, or the error.
  std::string Captured(const Nodes& nodes) {
    const auto graph = CudaGraph::Capture(nodes, 0, nullptr, QueueWords);
    return graph.ok() ? Printed(*api_.instantiated)
                      : std::string(graph.status().message());
  }

  FakeGraphApi& api_ = FakeGraphApi::Get();
  std::deque<Work> work_;
};

TEST_F(CudaGraphTest, ANodeWaitsOnlyForTheEndsOfItsPredecessors) {
  EXPECT_EQ(Captured({Node("a"), Node("b c", {0}), Node("d", {0}), Node("e"),
                      Node("f", {1, 2})}),
            "a b<a c<b d<a e f<c,d");
  EXPECT_TRUE(api_.graphs.back().is_destroyed);
}

TEST_F(CudaGraphTest, WorkThatQueuesNothingPassesItsEdgesOnOnce) {
  EXPECT_EQ(
      Captured({Node("a"), Node("b"), Node("", {0, 1}), Node("c", {0, 2})}),
      "a b c<a,b");
}

TEST_F(CudaGraphTest, RoutinesWithHiddenStateNeverOverlap) {
  EXPECT_EQ(Captured({Stateful("a"), Node("b"), If({{Stateful("c")}}),
                      Stateful("d")}),
            "a b choose0/0<a switch0<choose0/0{c} d<switch0");
}

TEST_F(CudaGraphTest, ALoopReadsItsConditionBeforeAndAfterAllOfItsBody) {
  EXPECT_EQ(
      Captured({Node("a"), While({Node("b"), Node("c"), Node("d", {0})}, {0}),
                Node("e", {1})}),
      "a continue0<a while0<continue0{b c d<b continue0<c,d} e<while0");
}

TEST_F(CudaGraphTest, ConditionalNodesNest) {
  EXPECT_EQ(Captured({While({If({{Node("a")}, {}, {While({})}})})}),
            "continue0 while0<continue0{choose1/2 switch1<choose1/2{a}{}"
            "{continue2 while2<continue2{continue2}} continue0<switch1}");
}

TEST_F(CudaGraphTest, EachActivityBelongsToTheNodeThatQueuedIt) {
  OwnedGraph graph;
  const auto ends = CaptureBranches({Node("fill a"), Node("", {0}),
                                     Node("b empty c", {1}), Node("d", {0, 2})},
                                    nullptr, QueueWords, graph);
  const std::vector<CudaNodes> activities = ActivitiesOf(ends.value()).value();
  std::vector<std::vector<std::string>> names;
  for (const CudaNodes& nodes : activities) {
    names.emplace_back();
    for (cudaGraphNode_t node : nodes) names.back().push_back(node->name);
  }
  EXPECT_THAT(names,
              ElementsAre(UnorderedElementsAre("fill", "a"), IsEmpty(),
                          UnorderedElementsAre("b", "c"), ElementsAre("d")));
}

TEST_F(CudaGraphTest, AGraphWithALoopHasNoActivityIds) {
  const auto graph = CudaGraph::Capture({While({})}, 0, nullptr, QueueWords);
  EXPECT_THAT(graph.value()->ActivityIds().status().message(),
              HasSubstr("other graphs inside"));
}

TEST_F(CudaGraphTest, AChainStandsInIfBranchesFail) {
  for (const char* call :
       {"cudaStreamUpdateCaptureDependencies", "cudaStreamGetCaptureInfo"}) {
    api_.failing_call = call;
    const auto graph =
        CudaGraph::Capture({Node("a"), Node("b")}, 0, nullptr, QueueWords);
    EXPECT_THAT(graph.value()->ActivityIds().status().message(),
                HasSubstr(call));
    EXPECT_EQ(Printed(*api_.instantiated), "a b<a");
  }
}

TEST_F(CudaGraphTest, AFailedCallIsReportedAndTheNextCaptureWorks) {
  for (const char* call :
       {"cudaStreamUpdateCaptureDependencies", "cudaStreamGetCaptureInfo",
        "cudaGraphConditionalHandleCreate", "cudaGraphAddNode",
        "cudaStreamBeginCaptureToGraph", "cudaGraphInstantiateWithFlags"}) {
    api_.failing_call = call;
    EXPECT_THAT(Captured({While({Node("a")})}), HasSubstr(call));
    for (const CUgraph_st& graph : api_.graphs) EXPECT_TRUE(graph.is_destroyed);
    api_.failing_call.clear();
    EXPECT_EQ(Captured({Node("a")}), "a");
  }
}

TEST_F(CudaGraphTest, FailedWorkAtAnyDepthFreesNothingTwice) {
  for (const char* failure : {"wait", "refusal"}) {
    GraphNode node = Node(failure);
    for (int depth = 0; depth < 3; ++depth, node = While({node})) {
      EXPECT_THAT(Captured({Node("a"), node}), HasSubstr(failure));
      EXPECT_EQ(Captured({Node("a")}), "a");
    }
  }
}

TEST_F(CudaGraphTest, AMalformedBodyIsRefusedBeforeAnyCall) {
  EXPECT_THAT(Captured({While({Node("a", {0})})}),
              HasSubstr("no earlier node"));
  EXPECT_THAT(api_.graphs, IsEmpty());
}

}  // namespace
}  // namespace stepscope
