#include "gtest/gtest.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/critical_path.h"
#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/report/run_export.h"
#include "runtime/trace/import/step_stats_testing.h"

namespace stepscope {
namespace {

class AnalysisTest : public testing::Test {
 protected:
  const proto::Run& run() { return imported_ = Imported(run_); }

  tensorflow::NodeExecStats& Add(const TimedOp& op,
                                 const std::string& device = "/cpu:0") {
    return steps_.Add(device, "thread", op);
  }

  void AddWithOutput(const TimedOp& op, int64_t bytes, uint64_t address) {
    auto& tensor = *Add(op).add_output()->mutable_tensor_description();
    tensor.set_dtype(tensorflow::DT_FLOAT);
    auto& memory = *tensor.mutable_allocation_description();
    memory.set_requested_bytes(bytes);
    memory.set_ptr(address);
  }

  proto::Run run_;
  StepStatsBuilder steps_{run_};
  proto::Run imported_;
};

TEST_F(AnalysisTest, CallsThatOverlapGetLanesOfTheirOwn) {
  Add({"wait", "Dequeue", {}, 1000, 50});
  Add({"a", "Neg", {}, 1010, 10});
  Add({"b", "Neg", {}, 1020, 10});
  const StepActivity step = ReadActivity(run()).steps.at(0);
  EXPECT_EQ(step.lanes.size(), 2);
  EXPECT_EQ(step.calls.at(2).lane, 1);
  EXPECT_EQ(step.duration_ns, 50);
}

TEST_F(AnalysisTest, NodesEdgesAndTensorsComeFromTheTrace) {
  run_.add_notes("kept");
  AddWithOutput({"a", "Neg", {}, 1000, 10}, 64, 4096);
  AddWithOutput({"b", "Abs", {"a"}, 1010, 30}, 256, 8192);
  Add({"c", "Exp", {"b"}, 1005, 10}, "/cpu:1");
  EXPECT_EQ(run().notes(0), "kept");

  const Activity activity = ReadActivity(run());
  EXPECT_EQ(activity.nodes.at(1).op, "Abs");
  EXPECT_EQ(activity.nodes.at(2).inputs.at(0).node, 1);
  EXPECT_EQ(activity.steps.at(0).calls.at(1).lane, 1);
  EXPECT_EQ(TraceMemory(activity, activity.steps[0]).at(0).peak.bytes, 320);
  EXPECT_EQ(BuildOpTable(activity).nodes.at(0).outputs,
            std::vector<std::string>{"float32[]"});
}

TEST_F(AnalysisTest, WaitingForAnotherTaskIsShownButNotCounted) {
  Add({"RecvTensor", "", {}, 1000, 500});
  Add({"a", "Neg", {}, 1500, 10});
  EXPECT_EQ(ReadActivity(run()).steps.at(0).calls.size(), 2);
  EXPECT_EQ(BuildOpTable(run()).nodes.size(), 1);
}

TEST_F(AnalysisTest, GpuWorkCountsOnce) {
  Add({"conv", "Conv2D", {}, 1000, 2000},
      "/job:localhost/replica:0/task:0/device:GPU:0");
  for (const char* stream :
       {"/device:GPU:0/stream:14", "/device:GPU:0/stream:all"})
    Add({"conv", "Conv2D", {}, 2000, 9000}, stream);
  const Activity activity = ReadActivity(run());
  EXPECT_EQ(activity.CountCalls(), 1);
  EXPECT_EQ(BuildOpTable(activity).total_us, 9);
}

TEST_F(AnalysisTest, TheCriticalPathFollowsDependenciesAndLeavesOutWaiting) {
  Add({"a", "Neg", {}, 1000, 10});
  Add({"alone", "Neg", {}, 1000, 45});
  Add({"short", "Neg", {"a"}, 1010, 5});
  Add({"long", "Neg", {"a"}, 1020, 30});
  Add({"end", "Add", {"short", "^long"}, 1100, 10});
  const Activity activity = ReadActivity(run());
  const CriticalPath path = FindCriticalPath(activity, activity.steps[0]);
  EXPECT_EQ(path.calls, (std::vector{0, 3, 4}));
  EXPECT_EQ(path.duration_ns, 50);
}

TEST_F(AnalysisTest, ATensorLivesUntilTheLastReaderOfAnyViewOfIt) {
  AddWithOutput({"a", "Fill", {}, 1000, 10}, 100, 0x1000);
  AddWithOutput({"view", "Slice", {"a"}, 1010, 10}, 50, 0x1010);
  AddWithOutput({"b", "Neg", {"view"}, 1020, 10}, 50, 0x2000);
  AddWithOutput({"c", "Neg", {"b"}, 1030, 10}, 70, 0x1000);
  const Activity activity = ReadActivity(run());
  const AllocatorUse use = TraceMemory(activity, activity.steps[0]).at(0);
  EXPECT_EQ(use.blocks.size(), 3);
  EXPECT_EQ(use.peak.bytes, 150);
  EXPECT_EQ(use.peak.time_ns, 20);
  EXPECT_EQ(use.samples.back().bytes, 0);
}

TEST_F(AnalysisTest, NamesStayTextInCsv) {
  Add({"=cmd(\"a\",b)", "Neg", {}, 1000, 1000});
  const std::string csv = ExportRun(run(), ExportFormat::kCsv).value();
  EXPECT_EQ(csv.substr(csv.find('\n') + 1),
            "\"'=cmd(\"\"a\"\",b)\",Neg,/cpu:0,1.000,1.000000,1,0,0,\r\n");
}

}  // namespace
}  // namespace stepscope
