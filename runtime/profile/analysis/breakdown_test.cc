#include "runtime/profile/analysis/breakdown.h"

#include <random>

#include "gmock/gmock.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

// Times are in milliseconds.
struct Span {
  proto::SpanKind kind;
  int begin;
  int end;
  std::string op = "MatMul";
  std::string device = "/device:CPU:0";
};

void AddStep(const std::vector<Span>& spans, double step_ms, proto::Run& run) {
  TraceBuilder builder(*run.mutable_trace());
  builder.BeginStep();
  for (const Span& span : spans) {
    builder.AddSpan(
        {.start_unix_ns = span.begin * int64_t{1'000'000},
         .duration_ns = (span.end - span.begin) * int64_t{1'000'000},
         .node = builder.AddNode(span.op, span.op, span.device),
         .lane = builder.LaneOf(span.device,
                                IsGpuWork(span.kind) ? "stream:1" : ""),
         .kind = span.kind});
  }
  builder.EndStep();
  builder.Finish();
  run.add_traced_steps()->set_step_ms(step_ms);
}

Breakdown Of(const proto::Run& run) {
  return BreakDown(run, ReadActivity(run)).value_or(Breakdown());
}

auto Are(const std::vector<double>& ms) {
  return Pointwise(DoubleNear(1e-9), ms);
}

TEST(BreakdownTest, EachMomentCountsForTheFirstPartThatIsGoingOn) {
  proto::Run run;
  AddStep({{proto::SPAN_OP, 0, 10, "IteratorGetNext"},
           {proto::SPAN_INPUT_OP, 0, 100, "DecodeJpeg"},
           {proto::SPAN_COPY_TO_GPU, 8, 14},
           {proto::SPAN_LAUNCH, 14, 20},
           {proto::SPAN_GPU_KERNEL, 17, 50},
           {proto::SPAN_COPY_FROM_GPU, 40, 52},
           {proto::SPAN_OP, 45, 70, "CollectiveReduceV2"},
           {proto::SPAN_HOST, 0, 100}},
          110, run);
  EXPECT_THAT(Of(run).part_ms, Are({33, 8, 8, 3, 18, 40}));
}

TEST(BreakdownTest, TheWorkOfOtherTasksIsAWaitForTheBusiestTask) {
  proto::Run run;
  AddStep({{proto::SPAN_OP, 0, 60, "MatMul", "/job:worker/task:0/device:CPU:0"},
           {proto::SPAN_OP, 50, 90, "AddV2", "/job:ps/task:0/device:CPU:0"}},
          100, run);
  EXPECT_THAT(Of(run).part_ms, Are({60, 0, 0, 0, 30, 10}));
  EXPECT_THAT(Of(run).Basis(), HasSubstr("/job:worker/task:0"));
}

TEST(BreakdownTest, ItSaysWhatTracingCostAndScalesNothing) {
  proto::Run run;
  EXPECT_FALSE(BreakDown(run, ReadActivity(run)).has_value());
  for (const int ms : {10, 40, 20, 900})
    AddStep({{proto::SPAN_OP, 0, ms / 2}}, ms, run);
  EXPECT_EQ(Of(run).TracingText(), "");
  run.add_step_ms(12);
  EXPECT_THAT(Of(run).part_ms, Are({15, 0, 0, 0, 0, 15}));
  EXPECT_THAT(Of(run).TracingText(), HasSubstr("2.50 times as long"));
}

TEST(BreakdownTest, ThePartsOfRandomStepsAgreeWithACountOfEachMoment) {
  constexpr std::array kKinds = {
      proto::SPAN_OP,     proto::SPAN_COPY_TO_GPU, proto::SPAN_INPUT_WAIT,
      proto::SPAN_LAUNCH, proto::SPAN_TASK_WAIT,   proto::SPAN_HOST};
  std::mt19937 random(1);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  for (int round = 0; round < 200; ++round) {
    // The step may be shorter than its spans, as it is between two clocks.
    const int step_ms = 1 + below(120);
    std::vector<int> part_at(step_ms, static_cast<int>(StepPart::kIdle));
    std::vector<Span> spans;
    for (int i = 0, count = 1 + below(12); i < count; ++i) {
      const int part = below(kKinds.size());
      const int begin = i == 0 ? 0 : below(80);
      const int end = begin + below(20);
      spans.push_back({kKinds[part], begin, end});
      for (int at = begin; at < std::min(end, step_ms); ++at)
        part_at[at] = std::min(part_at[at], part);
    }
    std::vector<double> expected(kStepParts.size());
    for (const int part : part_at) ++expected[part];
    proto::Run run;
    AddStep(spans, step_ms, run);
    EXPECT_THAT(Of(run).part_ms, Are(expected)) << "round " << round;
  }
}

}  // namespace
}  // namespace stepscope
