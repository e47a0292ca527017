#include "daemon/cluster/task_traces.h"

#include <gtest/gtest.h>

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

constexpr int64_t kAsked = 1'700'000'000'000'000;

// Two nodes that together take 600 µs.
tf::StepStats StatsFrom(int64_t start) {
  tf::StepStats stats;
  tf::DeviceStepStats& device = *stats.add_dev_stats();
  for (const int64_t offset : {0, 500}) {
    tf::NodeExecStats& node = *device.add_node_stats();
    node.set_all_start_micros(start + offset);
    node.set_all_start_nanos((start + offset) * 1000);
    node.set_all_end_rel_micros(100);
    node.add_memory()->add_allocation_records()->set_alloc_micros(start);
  }
  return stats;
}

TEST(CorrectClock, LeavesTimesThatCanBeRight) {
  tf::StepStats stats = StatsFrom(kAsked + 10);
  tf::StepStats transfers;
  CorrectClock(kAsked, kAsked + 1000, stats, transfers);
  EXPECT_EQ(stats.DebugString(), StatsFrom(kAsked + 10).DebugString());
}

TEST(CorrectClock, MovesATaskThatIsAheadOrBehindIntoItsCall) {
  for (const int64_t skew : {-3'600'000'000L, -1L, 401L, 5'000'000L}) {
    tf::StepStats stats = StatsFrom(kAsked + skew);
    tf::StepStats transfers = StatsFrom(kAsked + skew + 7);
    CorrectClock(kAsked, kAsked + 1000, stats, transfers);
    EXPECT_EQ(stats.DebugString(), StatsFrom(kAsked + 200).DebugString());
    EXPECT_EQ(transfers.DebugString(), StatsFrom(kAsked + 207).DebugString());
  }
}

TEST(AddCostGraph, KeepsIdsApartAndEdgesWhole) {
  tf::CostGraphDef part;
  part.add_node()->set_id(0);
  tf::CostGraphDef::Node& reader = *part.add_node();
  reader.set_id(1);
  reader.add_input_info()->set_preceding_node(0);
  reader.add_control_input(0);
  tf::CostGraphDef whole = part;
  AddCostGraph(part, whole);
  EXPECT_EQ(whole.node(3).id(), 3);
  EXPECT_EQ(whole.node(3).input_info(0).preceding_node(), 2);
  EXPECT_EQ(whole.node(3).control_input(0), 2);
}

}  // namespace
}  // namespace stepscope
