#include "runtime/session/session.h"

#include <filesystem>
#include <fstream>

#include "gtest/gtest.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/core/host_allocator.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/session_testing.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

// y = -relu(x * w), the last step on the second CPU.
Graph Model() {
  Graph graph;
  AddPlaceholder(graph, "x", {-1, 2});
  AddConstant(graph, "w", Tensor::Of<float>({2, 3}, {1, 2, -3, 4, 5, -6}));
  AddNode(graph, "dense", "MatMul", {"x", "w"});
  AddNode(graph, "relu", "Relu", {"dense"});
  AddNode(graph, "y", "Neg", {"relu"}, {}, "/cpu:1");
  return graph;
}

std::unique_ptr<Session> Open(std::vector<std::string> assignments = {},
                              const SessionHost& host = {}) {
  assignments.emplace_back("device_count.CPU=2");
  return Session::Create(Model(), OptionsOf(assignments), host).value();
}

absl::StatusOr<std::vector<Tensor>> Step(
    Session& session, const StepOptions& options = {},
    const Tensor& x = Tensor::Of<float>({1, 2}, {1, 1})) {
  ASSIGN_OR_RETURN(const auto step, session.Prepare({{"x"}, {"y"}}));
  return step->Run({x}, options);
}

int ThreadsCalled(std::string_view prefix) {
  int count = 0;
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    count += name.starts_with(prefix) ? 1 : 0;
  }
  return count;
}

TEST(Session, ChecksFeedsAndLivesOn) {
  const auto session = Open();
  EXPECT_EQ(
      Step(*session, {}, Iota({1, 3})).status().message(),
      "node 'x' (input): it takes float32[?,2], but was fed float32[1,3]");
  EXPECT_TRUE(absl::IsInvalidArgument(
      Step(*session, {}, Iota<double>({1, 2})).status()));
  EXPECT_TRUE(TensorsNear(Step(*session)->at(0),
                          Tensor::Of<float>({1, 3}, {-5, -7, 0})));
  session->Close();
  EXPECT_TRUE(absl::IsCancelled(Step(*session).status()));
}

TEST(Session, EachHasThreadsOfItsOwn) {
  const int intra_before = ThreadsCalled("intra-op");
  const int inter_before = ThreadsCalled("inter-op");
  const auto wide = Open(
      {"intra_op_parallelism_threads=5", "inter_op_parallelism_threads=3"});
  const auto narrow = Open(
      {"intra_op_parallelism_threads=2", "inter_op_parallelism_threads=-1"});
  EXPECT_EQ(ThreadsCalled("intra-op") - intra_before, 4 + 1);
  EXPECT_EQ(ThreadsCalled("inter-op") - inter_before, 2);
}

TEST(Session, CachesABoundedNumberOfPlans) {
  const auto session = Open();
  const auto first = *session->Prepare({{"x"}, {"y"}});
  EXPECT_EQ(*session->Prepare({{"x"}, {"y"}}), first);
  for (size_t count = 2; count < 70; ++count)
    ASSERT_TRUE(
        session->Prepare({{"x"}, std::vector<std::string>(count, "y")}).ok());
  EXPECT_NE(*session->Prepare({{"x"}, {"y"}}), first);
}

TEST(Session, RunningOutOfMemoryFailsOnlyThatStep) {
  HostAllocator allocator(4 << 20);
  {
    const auto session = Open({}, {.allocator = &allocator});
    EXPECT_TRUE(absl::IsResourceExhausted(
        Step(*session, {}, Iota({400'000, 2})).status()));
    EXPECT_TRUE(Step(*session).ok());
  }
  EXPECT_EQ(allocator.bytes_in_use(), 0);
}

TEST(Session, TracesWhatRanWhereAndWhy) {
  tensorflow::RunOptions run_options;
  run_options.set_trace_level(tensorflow::RunOptions::SOFTWARE_TRACE);
  tensorflow::RunMetadata metadata;
  proto::PlanReport plan;
  ASSERT_TRUE(Step(*Open(), {.run_options = &run_options,
                             .metadata = &metadata,
                             .traced_costs = metadata.mutable_cost_graph(),
                             .plan_report = &plan})
                  .ok());

  ASSERT_EQ(metadata.step_stats().dev_stats_size(), 2);
  EXPECT_EQ(metadata.step_stats().dev_stats(1).device(),
            "/job:localhost/replica:0/task:0/device:CPU:1");
  const tensorflow::NodeExecStats& dense =
      metadata.step_stats().dev_stats(0).node_stats(0);
  const tensorflow::NodeExecStats& y =
      metadata.step_stats().dev_stats(1).node_stats(0);
  EXPECT_EQ(dense.timeline_label(), "dense = MatMul(x, w, dense/_bias)");
  EXPECT_GE(y.scheduled_nanos(),
            dense.all_start_nanos() + dense.all_end_rel_nanos());
  EXPECT_EQ(y.output(0)
                .tensor_description()
                .allocation_description()
                .requested_bytes(),
            12);
  EXPECT_EQ(dense.memory(0).total_bytes(), 12);
  EXPECT_EQ(y.memory(0).total_bytes(), 0) << "it works in place";

  ASSERT_EQ(metadata.cost_graph().node_size(), 7);
  const tensorflow::CostGraphDef::Node& last = metadata.cost_graph().node(6);
  EXPECT_EQ(
      metadata.cost_graph().node(last.input_info(0).preceding_node()).name(),
      "dense/_recv_0_to_1");
  EXPECT_EQ(last.output_info(0).alias_input_port(), 0);
  EXPECT_EQ(plan.nodes(3).fused_nodes(1), "relu");
  EXPECT_EQ(plan.nodes(3).flops(), 3 * (2 * 2 + 1));
  EXPECT_EQ(plan.nodes(6).placement_reason(), "asked for /cpu:1");
}

TEST(Session, BuildsACostGraphOnTheChosenSteps) {
  const auto session = Open({"graph_options.build_cost_model=2",
                             "graph_options.build_cost_model_after=3"});
  std::string built;
  for (int step = 1; step <= 7; ++step) {
    tensorflow::RunMetadata metadata;
    ASSERT_TRUE(Step(*session, {.metadata = &metadata}).ok());
    EXPECT_FALSE(metadata.has_step_stats());
    built += metadata.has_cost_graph() ? 'x' : '.';
  }
  EXPECT_EQ(built, "....x.x");
}

TEST(Session, PlacesAnywhereByDefaultUnlessTheUserSaysNo) {
  const auto runs = [](const std::vector<std::string>& assignments,
                       bool by_default) {
    return Step(*Session::Create(
                     Model(),
                     ResolveSettings(OptionsOf(assignments),
                                     by_default ? OptionsFrom::kModelRun
                                                : OptionsFrom::kOurClient)
                         .value())
                     .value())
        .ok();
  };
  EXPECT_FALSE(runs({}, false));
  EXPECT_TRUE(runs({}, true));
  EXPECT_FALSE(runs({"allow_soft_placement=false"}, true));
}

}  // namespace
}  // namespace stepscope
