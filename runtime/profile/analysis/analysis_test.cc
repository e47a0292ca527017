#include "gtest/gtest.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/critical_path.h"
#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/packed_run.h"
#include "runtime/trace/export/run_export.h"
#include "runtime/trace/import/stats_builder.h"

namespace stepscope {
namespace {

class AnalysisTest : public testing::Test {
 protected:
  AnalysisTest() { steps_.BeginStep(); }

  tensorflow::NodeExecStats& Add(const TimedOp& op,
                                 const std::string& device = "/cpu:0") {
    return steps_.Add(device, "thread", "", op);
  }

  void AddWithOutput(const TimedOp& op, int64_t bytes, uint64_t address) {
    auto& memory = *Add(op)
                        .add_output()
                        ->mutable_tensor_description()
                        ->mutable_allocation_description();
    memory.set_requested_bytes(bytes);
    memory.set_ptr(address);
  }

  proto::Run run_;
  StatsBuilder steps_{run_};
};

TEST_F(AnalysisTest, CallsThatOverlapGetLanesOfTheirOwn) {
  Add({"wait", "Dequeue", {}, 1000, 50});
  Add({"a", "Neg", {}, 1010, 10});
  Add({"b", "Neg", {}, 1020, 10});
  const StepActivity step = ReadActivity(run_).steps.at(0);
  EXPECT_EQ(step.lanes.size(), 2);
  EXPECT_EQ(step.calls.at(2).lane, 1);
  EXPECT_EQ(step.duration_ns, 50);
}

TEST_F(AnalysisTest, APackedRunIsAnalysedLikeAParsedOne) {
  run_.add_notes("kept");
  AddWithOutput({"a", "Neg", {}, 1000, 10}, 64, 4096);
  AddWithOutput({"b", "Abs", {"a"}, 1010, 30}, 256, 8192);
  Add({"c", "Exp", {"b"}, 1005, 10}, "/cpu:1");
  proto::PackedRunFields fields;
  ASSERT_TRUE(fields.ParseFromString(run_.SerializeAsString()));
  const auto packed = PackedRun::Create(fields).value();
  EXPECT_EQ(packed->outline().notes(0), "kept");
  EXPECT_EQ(packed->Unpack()->DebugString(), run_.DebugString());

  const Activity activity = ReadActivity(*packed).value();
  EXPECT_EQ(activity.nodes.at(1).op, "Abs");
  EXPECT_EQ(activity.nodes.at(2).inputs.at(0).node, 1);
  EXPECT_EQ(activity.steps.at(0).calls.at(1).lane, 1);
  EXPECT_EQ(TraceMemory(activity, activity.steps[0]).at(0).peak.bytes, 320);
  EXPECT_EQ(BuildOpTable(activity).nodes.at(0).outputs,
            BuildOpTable(run_).nodes.at(0).outputs);

  fields.mutable_traced_steps(0)
      ->mutable_metadata()
      ->mutable_step_stats()
      ->mutable_dev_stats(0)
      ->add_node_stats("\xff");
  EXPECT_TRUE(
      absl::IsDataLoss(ReadActivity(**PackedRun::Create(fields)).status()));
}

TEST_F(AnalysisTest, WaitingForAnotherTaskIsShownButNotCounted) {
  Add({"RecvTensor", "", {}, 1000, 500});
  Add({"a", "Neg", {}, 1500, 10});
  EXPECT_EQ(ReadActivity(run_).steps.at(0).calls.size(), 2);
  EXPECT_EQ(BuildOpTable(run_).nodes.size(), 1);
}

TEST_F(AnalysisTest, GpuWorkCountsOnce) {
  Add({"conv", "Conv2D", {}, 1000, 2000},
      "/job:localhost/replica:0/task:0/device:GPU:0");
  for (const char* stream :
       {"/device:GPU:0/stream:14", "/device:GPU:0/stream:all"})
    Add({"conv", "Conv2D", {}, 2000, 9000}, stream);
  const Activity activity = ReadActivity(run_);
  EXPECT_EQ(activity.CountCalls(), 1);
  EXPECT_EQ(BuildOpTable(activity).total_us, 9);
}

TEST_F(AnalysisTest, TheCriticalPathFollowsDependenciesAndLeavesOutWaiting) {
  Add({"a", "Neg", {}, 1000, 10});
  Add({"alone", "Neg", {}, 1000, 45});
  Add({"short", "Neg", {"a"}, 1010, 5});
  Add({"long", "Neg", {"a"}, 1020, 30});
  Add({"end", "Add", {"short", "^long"}, 1100, 10});
  const Activity activity = ReadActivity(run_);
  const CriticalPath path = FindCriticalPath(activity, activity.steps[0]);
  EXPECT_EQ(path.calls, (std::vector{0, 3, 4}));
  EXPECT_EQ(path.duration_ns, 50);
}

TEST_F(AnalysisTest, ATensorLivesUntilTheLastReaderOfAnyViewOfIt) {
  AddWithOutput({"a", "Fill", {}, 1000, 10}, 100, 0x1000);
  AddWithOutput({"view", "Slice", {"a"}, 1010, 10}, 50, 0x1010);
  AddWithOutput({"b", "Neg", {"view"}, 1020, 10}, 50, 0x2000);
  AddWithOutput({"c", "Neg", {"b"}, 1030, 10}, 70, 0x1000);
  const Activity activity = ReadActivity(run_);
  const AllocatorUse use = TraceMemory(activity, activity.steps[0]).at(0);
  EXPECT_EQ(use.blocks.size(), 3);
  EXPECT_EQ(use.peak.bytes, 150);
  EXPECT_EQ(use.peak.time_ns, 20);
  EXPECT_EQ(use.samples.back().bytes, 0);
}

TEST_F(AnalysisTest, NamesStayTextInCsv) {
  Add({"=cmd(\"a\",b)", "Neg", {}, 1000, 1000});
  const std::string csv = ExportRun(run_, ExportFormat::kCsv).value();
  EXPECT_EQ(csv.substr(csv.find('\n') + 1),
            "\"'=cmd(\"\"a\"\",b)\",Neg,/cpu:0,1.000,1.000000,1,0,0,\r\n");
}

}  // namespace
}  // namespace stepscope
