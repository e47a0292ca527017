#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"
#include "runtime/trace/import/step_stats_testing.h"

namespace stepscope {
namespace {

struct Call {
  std::string name;
  std::string op;
  int64_t nanos;
};

void AddStep(proto::Run& run, const std::vector<Call>& calls) {
  auto& device = *run.add_traced_steps()
                      ->mutable_metadata()
                      ->mutable_step_stats()
                      ->add_dev_stats();
  device.set_device("/device:CPU:0");
  for (const Call& call : calls) {
    tensorflow::NodeExecStats& stats = *device.add_node_stats();
    stats.set_node_name(call.name);
    stats.set_timeline_label(call.name + " = " + call.op + "(x, y)");
    stats.set_all_end_rel_nanos(call.nanos);
    auto& output = *stats.add_output()->mutable_tensor_description();
    output.set_dtype(tensorflow::DT_FLOAT);
    output.mutable_shape()->add_dim()->set_size(3);
  }
}

TEST(OpTableTest, TakesMediansOverStepsAndSumsOverOps) {
  proto::Run run;
  AddStep(run, {{"a", "Add", 1000}, {"b", "Add", 2000}, {"c", "MatMul", 5000}});
  AddStep(run,
          {{"a", "Add", 90000}, {"b", "Add", 2000}, {"c", "MatMul", 6000}});
  AddStep(run, {{"a", "Add", 2000}, {"b", "Add", 2000}, {"c", "MatMul", 7000}});
  proto::PlannedNode& planned = *run.mutable_plan()->add_nodes();
  planned.set_name("c");
  planned.set_op("MatMul");
  planned.set_flops(54);

  const OpTable table = BuildOpTable(Imported(run));
  EXPECT_EQ(table.total_us, 10);
  ASSERT_EQ(table.nodes.size(), 3);
  EXPECT_EQ(table.nodes[0].name, "c");
  EXPECT_EQ(table.nodes[0].share, 0.6);
  EXPECT_EQ(table.nodes[0].flops, 54);
  EXPECT_EQ(table.nodes[0].outputs, std::vector<std::string>{"float32[3]"});
  EXPECT_EQ(table.nodes[1].name, "a");
  EXPECT_EQ(table.nodes[1].time_us, 2);
  ASSERT_EQ(table.ops.size(), 2);
  EXPECT_EQ(table.ops[1].op, "Add");
  EXPECT_EQ(table.ops[1].nodes, 2);
  EXPECT_EQ(table.ops[1].time_us, 4);
}

TEST(OpTableTest, AddsUpCallsAndCountsSkippedStepsAsZero) {
  proto::Run run;
  EXPECT_TRUE(BuildOpTable(Imported(run)).nodes.empty());
  AddStep(run, {{"a", "Add", 1000}, {"a", "Add", 3000}});
  AddStep(run, {});
  const OpTable table = BuildOpTable(Imported(run));
  ASSERT_EQ(table.nodes.size(), 1);
  EXPECT_EQ(table.nodes[0].calls, 2);
  EXPECT_EQ(table.nodes[0].time_us, 2);
}

TEST(StepTimesTest, InterpolatesPercentiles) {
  const StepTimes times = SummarizeStepTimes({4, 1, 9, 2});
  EXPECT_EQ(times.count, 4);
  EXPECT_EQ(times.min, 1);
  EXPECT_EQ(times.median, 3);
  EXPECT_DOUBLE_EQ(times.p90, 7.5);
  EXPECT_EQ(times.mean, 4);
  EXPECT_EQ(Percentile({4, 1, 9, 2}, 100), 9);
  EXPECT_EQ(Median({}), 0);
}

TEST(UnitsTest, KeepsThreeDigitsAcrossRounding) {
  EXPECT_EQ(FormatNanos(850), "850 ns");
  EXPECT_EQ(FormatMicros(9.999), "10.0 µs");
  EXPECT_EQ(FormatMicros(999.7), "1.00 ms");
  EXPECT_EQ(FormatMillis(-2500), "-2.50 s");
  EXPECT_EQ(FormatBytes(1536), "1.50 KiB");
  EXPECT_EQ(FormatCount(7.71e9), "7.71 G");
  EXPECT_EQ(FormatShare(0.1234), "12.3%");
}

TEST(LabelsTest, ShortensOnlyWhatIsUnambiguous) {
  tensorflow::TensorShapeProto shape;
  shape.add_dim()->set_size(-1);
  shape.add_dim()->set_size(3);
  EXPECT_EQ(TensorLabel(tensorflow::DT_INT64_REF, shape), "int64_ref[?,3]");
  EXPECT_EQ(DeviceLabel("/job:localhost/replica:0/task:0/device:CPU:1"),
            "CPU:1");
  EXPECT_EQ(DeviceLabel("/job:ps/task:1/device:CPU:0"),
            "/job:ps/task:1/device:CPU:0");
}

}  // namespace
}  // namespace stepscope
