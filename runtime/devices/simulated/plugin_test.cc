// What a plug-in does with generated kernels and graphs. These tests run on the
// simulator, or on the plug-in under test.

#include <iostream>
#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/devices/simulated/bare_gpu.h"
#include "runtime/devices/simulated/test_gpus.h"

namespace stepscope {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::Lt;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;
using Kind = GraphNode::Kind;
using RecordFault = SimulatedMachine::RecordFault;

// Each kernel appends a digit to a number, which so tells what ran and when.
class PluginTest : public testing::Test {
 protected:
  PluginTest() {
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

  GraphNode Loop(std::vector<GraphNode> body) const {
    return {.kind = Kind::kWhile,
            .condition = is_short_,
            .bodies = {std::move(body)}};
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

  void ReplayTagged(const CapturedWork& graph, ActivityTracer& tracer) {
    ABSL_CHECK_OK(tracer.BeginTag(7));
    ABSL_CHECK_OK(gpu_.stream().Replay(graph));
    ABSL_CHECK_OK(tracer.EndTag());
    ABSL_CHECK_OK(gpu_.Finish());
  }

  std::vector<uint64_t> TracedIds(ActivityTracer& tracer) {
    std::vector<uint64_t> ids;
    const std::vector<GpuActivity> activities = tracer.Collect().value();
    ids.reserve(activities.size());
    for (const GpuActivity& activity : activities)
      ids.push_back(activity.graph_node);
    return ids;
  }

  const std::shared_ptr<SimulatedMachine> machine_ =
      std::make_shared<SimulatedMachine>();
  BareGpu gpu_{TestPlatform(machine_)};
  int* const number_ = gpu_.Upload<int>({0});
  char* const is_short_ = gpu_.Upload<char>({0});
  std::vector<Work> append_;
};

TEST_F(PluginTest, AKernelRoundsEachOperationAndFlushesDenormals) {
  // The square of the first number is the second, and 0x1p-24 more.
  float* x = gpu_.Upload<float>({0x1.001p0, 0x1.002p0, 0x1p-100, 0x1p-30});
  ASSERT_EQ(gpu_.Run({.name = "rounds",
                      .text = R"(extern "C" __global__ void rounds(float* x) {
                                   x[0] = x[0] * x[0] - x[1];
                                   x[2] *= x[3];
                                 })",
                      .argument_bytes = {16}},
                     {x}),
            absl::OkStatus());
  EXPECT_THAT(gpu_.Download(x, 4), ElementsAre(0, 0x1.002p0, 0, 0x1p-30));
}

TEST_F(PluginTest, AFailureToLoadOrCaptureLeavesTheStreamUsable) {
  EXPECT_FALSE(gpu_.stream().Load({.name = "append"}, "no binary").ok());
  Work wrong = append_[1];
  std::get<KernelRun>(wrong.what).arguments.pop_back();
  const GraphNode node = {.work = &wrong};
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Append(1), node}).ok());
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Loop({Append(1), node})}).ok());
  EXPECT_THAT(Outcomes({Append(1), Append(2, {0})}), ElementsAre(12));
}

TEST_F(PluginTest, ANodeWaitsForEveryBranchThatItJoins) {
  Work other = append_[3];
  int* digit = gpu_.Upload<int>({0});
  std::get<KernelRun>(other.what).arguments[1] = digit;
  std::get<KernelRun>(other.what).arguments[2] = gpu_.Upload<char>({0});
  Work reset = other;
  std::get<KernelRun>(reset.what).arguments[0] = gpu_.Upload<int>({0});
  // It appends the digit that the other branch has made.
  Work join = append_[0];
  std::get<KernelRun>(join.what).arguments[0] = digit;
  EXPECT_THAT(Outcomes({Append(1),
                        {.work = &reset},
                        Append(2, {0}),
                        {.work = &other, .after = {1}},
                        {.work = &join, .after = {2, 3}}}),
              ElementsAre(123));
}

TEST_F(PluginTest, IfRunsTheChosenBodyOrElseTheLast) {
  for (const auto& [chosen, number] :
       {std::pair(0, 1), {1, 2}, {2, 3}, {3, 3}, {-1, 3}})
    EXPECT_THAT(Outcomes({{.kind = Kind::kIf,
                           .condition = gpu_.Upload<int>({chosen}),
                           .bodies = {{Append(1)}, {Append(2)}, {Append(3)}}}}),
                ElementsAre(number));
}

TEST_F(PluginTest, WhileTestsItsConditionFirst) {
  const GraphNode loop = Loop({Append(1)});
  GraphNode second_loop = loop;
  second_loop.after = {0};
  EXPECT_THAT(Outcomes({loop, second_loop}), ElementsAre(1111));
}

TEST_F(PluginTest, ALoopMayHoldABranchWithAnEmptyBody) {
  // The branch runs its first body only while the number is still 0.
  const GraphNode branch = {
      .kind = Kind::kIf, .condition = number_, .bodies = {{Append(3)}, {}}};
  EXPECT_THAT(Outcomes({Loop({branch, Append(1, {0})})}), ElementsAre(3111));
}

// CUPTI's ids for a graph and for its instance may differ in their high halves.
TEST_F(PluginTest, TracesAReplayWithTheIdsOfItsNodes) {
  const auto graph =
      gpu_.stream().CaptureGraph({Append(1), Append(2, {0})}).value();
  const auto tracer = gpu_.platform().NewTracer();
  if (absl::IsNotFound(tracer.status())) GTEST_SKIP() << tracer.status();
  const auto ids = graph->ActivityIds().value();
  ASSERT_THAT(ids, ElementsAre(SizeIs(1), SizeIs(1)));
  ReplayTagged(*graph, *tracer.value());
  std::vector<uint32_t> low_halves;
  for (const uint64_t id : TracedIds(**tracer)) low_halves.push_back(id);
  EXPECT_THAT(low_halves,
              UnorderedElementsAre(static_cast<uint32_t>(ids[0][0]),
                                   static_cast<uint32_t>(ids[1][0])));
}

// The bounds are wide enough for any GPU, and catch a wrong unit.
TEST_F(PluginTest, ThePeaksAreThoseOfAGpu) {
  const GpuPeaks peaks = gpu_.platform().Peaks(0).value();
  std::cout << gpu_.platform().DescribeToolchain(0) << "\n"
            << peaks.bytes / 1e9 << " GB/s; TFLOP/s in float32 "
            << peaks.float32_flops / 1e12 << ", TF32 "
            << peaks.tf32_flops / 1e12 << ", float16 "
            << peaks.float16_flops / 1e12 << "\n";
  EXPECT_THAT(peaks.bytes, AllOf(Gt(3e10), Lt(3e13)));
  for (const double flops :
       {peaks.float32_flops, peaks.tf32_flops, peaks.float16_flops})
    EXPECT_THAT(flops, AllOf(Gt(1e11), Lt(1e16)));
}

class SimulatorTest : public PluginTest {
 protected:
  void SetUp() override {
    if (PluginUnderTest() != nullptr) GTEST_SKIP() << "it needs the simulator";
  }
};

TEST_F(SimulatorTest, TakesEveryOrderThatTheEdgesAllow) {
  EXPECT_THAT(Outcomes({Append(1), Append(2, {0}), Append(3, {0})}),
              ElementsAre(123, 132));
  EXPECT_THAT(Outcomes({Append(1), Append(2, {0}), Append(3, {1})}),
              ElementsAre(123));
}

TEST_F(SimulatorTest, RefusesBadEdgesAndPlantedCaptures) {
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Append(1, {0})}).ok());
  machine_->refuses_conditional_nodes = true;
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Loop({Append(1)})}).ok());
  machine_->refuses_captures = true;
  EXPECT_FALSE(gpu_.stream().CaptureGraph({Append(1)}).ok());
}

TEST_F(SimulatorTest, ReplaysAloneAreTimedOnTheVirtualClock) {
  const auto graph = gpu_.stream().CaptureGraph({Append(1), Append(2)}).value();
  const auto start = gpu_.stream().Mark(/*timed=*/true).value();
  ABSL_CHECK_OK(gpu_.stream().Replay(*graph));
  const auto end = gpu_.stream().Mark(/*timed=*/true).value();
  ABSL_CHECK_OK(end->WaitUntilReached());
  EXPECT_EQ(end->NanosSince(*start).value(), 8'000);
}

TEST_F(SimulatorTest, PlantsFaultsInTheRecordsOfAReplay) {
  const auto graph =
      gpu_.stream().CaptureGraph({Append(1), Append(2, {0})}).value();
  EXPECT_FALSE(graph->ActivityIds().ok());
  const auto tracer = gpu_.platform().NewTracer().value();
  const auto ids = graph->ActivityIds().value();
  ASSERT_THAT(ids, ElementsAre(SizeIs(1), SizeIs(1)));
  ReplayTagged(*graph, *tracer);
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
