#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/devices/simulated/bare_gpu.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;
using Kind = GraphNode::Kind;
using RecordFault = SimulatedMachine::RecordFault;

// Each kernel appends a digit to a number, which so tells what ran and when.
class GraphTest : public testing::Test {
 protected:
  GraphTest() {
    machine_->compiler = SimulatedMachine::Compiler::kHost;
    machine_->has_tracer = true;
    for (int digit = 0; digit < 4; ++digit)
      append_.push_back(gpu_.Bind(
          {.name = "append",
           .text = R"(extern "C" __global__ void append(const int* digit,
                          int* number, bool* is_short) {
                        *number = *digit == 0 ? 0 : *number * 10 + *digit;
                        *is_short = *number < 1000;
                      })",
           .argument_bytes = {4, 4, 1}},
          {gpu_.Upload<int>({digit}), number_, is_short_}));
  }

  GraphNode Append(int digit, std::vector<int> after = {}) {
    return {.work = &append_[digit], .after = std::move(after)};
  }

  std::set<int> Outcomes(const std::vector<GraphNode>& nodes) {
    const auto graph = gpu_.stream().CaptureGraph(nodes).value();
    std::set<int> outcomes;
    for (int i = 0; i < 16; ++i) {
      ABSL_CHECK_OK(gpu_.stream().Launch(append_[0]));
      ABSL_CHECK_OK(gpu_.stream().Replay(*graph));
      outcomes.insert(gpu_.Download(number_, 1)[0]);
    }
    return outcomes;
  }

  std::vector<uint64_t> TracedIds(ActivityTracer& tracer) {
    std::vector<uint64_t> ids;
    const std::vector<GpuActivity> activities = tracer.Collect().value();
    for (const GpuActivity& activity : activities)
      ids.push_back(activity.graph_node);
    return ids;
  }

  const std::shared_ptr<SimulatedMachine> machine_ =
      std::make_shared<SimulatedMachine>();
  BareGpu gpu_{NewSimulatedPlatform(machine_)};
  int* const number_ = gpu_.Upload<int>({0});
  char* const is_short_ = gpu_.Upload<char>({0});
  std::vector<Work> append_;
};

TEST_F(GraphTest, TakesEveryOrderThatTheEdgesAllow) {
  EXPECT_THAT(Outcomes({Append(1), Append(2, {0}), Append(3, {0})}),
              ElementsAre(123, 132));
  EXPECT_THAT(Outcomes({Append(1), Append(2, {0}), Append(3, {1})}),
              ElementsAre(123));
}

TEST_F(GraphTest, IfRunsTheChosenBodyOrElseTheLast) {
  for (const auto& [chosen, number] :
       {std::pair(0, 1), {1, 2}, {2, 3}, {3, 3}, {-1, 3}})
    EXPECT_THAT(Outcomes({{.kind = Kind::kIf,
                           .condition = gpu_.Upload<int>({chosen}),
                           .bodies = {{Append(1)}, {Append(2)}, {Append(3)}}}}),
                ElementsAre(number));
}

TEST_F(GraphTest, WhileTestsItsConditionFirst) {
  GraphNode loop = {
      .kind = Kind::kWhile, .condition = is_short_, .bodies = {{Append(1)}}};
  GraphNode second_loop = loop;
  second_loop.after = {0};
  EXPECT_THAT(Outcomes({loop, second_loop}), ElementsAre(1111));
  machine_->refuses_conditional_nodes = true;
  EXPECT_FALSE(gpu_.stream().CaptureGraph({loop}).ok());
}

TEST_F(GraphTest, RefusesBadEdgesAndPlantedCaptures) {
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Append(1, {0})}).ok());
  machine_->refuses_captures = true;
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Append(1)}).ok());
}

TEST_F(GraphTest, ReplaysAloneAreTimedOnTheVirtualClock) {
  const auto graph = gpu_.stream().CaptureGraph({Append(1), Append(2)}).value();
  const auto start = gpu_.stream().Mark(/*timed=*/true).value();
  ABSL_CHECK_OK(gpu_.stream().Replay(*graph));
  const auto end = gpu_.stream().Mark(/*timed=*/true).value();
  ABSL_CHECK_OK(end->WaitUntilReached());
  EXPECT_EQ(end->NanosSince(*start).value(), 8'000);
}

TEST_F(GraphTest, TracesAReplayWithTheIdsOfItsNodes) {
  const auto graph =
      gpu_.stream().CaptureGraph({Append(1), Append(2, {0})}).value();
  EXPECT_FALSE(graph->ActivityIds().ok());
  const auto tracer = gpu_.platform().NewTracer().value();
  const auto ids = graph->ActivityIds().value();
  ASSERT_THAT(ids, ElementsAre(SizeIs(1), SizeIs(1)));
  ABSL_CHECK_OK(tracer->BeginTag(7));
  ABSL_CHECK_OK(gpu_.stream().Replay(*graph));
  ABSL_CHECK_OK(tracer->EndTag());
  ABSL_CHECK_OK(gpu_.Finish());
  EXPECT_THAT(TracedIds(*tracer), ElementsAre(ids[0][0], ids[1][0]));
  machine_->record_fault = RecordFault::kOneMissing;
  EXPECT_THAT(TracedIds(*tracer), ElementsAre(ids[1][0]));
  machine_->record_fault = RecordFault::kForeignIds;
  EXPECT_THAT(TracedIds(*tracer),
              ElementsAre(testing::Ne(ids[0][0]), testing::Ne(ids[1][0])));
  machine_->record_fault = RecordFault::kNoIds;
  EXPECT_FALSE(graph->ActivityIds().ok());
}

}  // namespace
}  // namespace stepscope
