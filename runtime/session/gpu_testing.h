// Sessions on the test's GPUs, and small graphs for them.

#ifndef STEPSCOPE_RUNTIME_SESSION_GPU_TESTING_H_
#define STEPSCOPE_RUNTIME_SESSION_GPU_TESTING_H_

#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/session.h"
#include "runtime/session/session_testing.h"

namespace stepscope {

class GpuTest : public testing::Test {
 protected:
  // y = tanh(relu(x w) w'), for any number of rows of 8.
  static Graph Layers() {
    Graph graph;
    AddPlaceholder(graph, "x", {-1, 8});
    AddConstant(graph, "w", RandomFloats({8, 8}, 1));
    AddNode(graph, "first", "MatMul", {"x", "w"});
    AddNode(graph, "relu", "Relu", {"first"});
    AddNode(graph, "second", "MatMul", {"relu", "w"}, {{"transpose_b", true}});
    AddNode(graph, "y", "Tanh", {"second"});
    return graph;
  }

  // These graphs are so small that their costs would put them on the CPU. The
  // session therefore prefers the GPU, unless an assignment says otherwise.
  static std::unique_ptr<Session> Open(
      const Graph& graph, std::vector<std::string> assignments = {},
      const SessionHost& host = {}) {
    assignments.insert(assignments.begin(), "stepscope.prefer_gpu=true");
    return Session::Create(graph, OptionsOf(assignments), host).value();
  }

  // Feeds "x", and fetches "y".
  static absl::StatusOr<Tensor> Compute(Session& session, const Tensor& x,
                                        const StepOptions& options = {}) {
    ASSIGN_OR_RETURN(const auto step, session.Prepare({{"x"}, {"y"}}));
    ASSIGN_OR_RETURN(const std::vector<Tensor> fetches,
                     step->Run({x}, options));
    return fetches[0];
  }

  static testing::AssertionResult AgreesWithCpu(Session& session,
                                                const Graph& graph,
                                                const Tensor& x) {
    const absl::StatusOr<Tensor> got = Compute(session, x);
    if (!got.ok()) return testing::AssertionFailure() << got.status();
    const auto on_cpu =
        Open(graph, {"device_count.GPU=0", "allow_soft_placement=true"});
    return TensorsNear(*got, Compute(*on_cpu, x).value(), 1e-4);
  }

  struct Traced {
    const proto::PlannedNode& Node(std::string_view name) const {
      const auto found =
          std::ranges::find(plan.nodes(), name, &proto::PlannedNode::name);
      if (found != plan.nodes().end()) return *found;
      ADD_FAILURE() << "the plan has no node '" << name << "'";
      return proto::PlannedNode::default_instance();
    }

    tensorflow::RunMetadata metadata;
    proto::PlanReport plan;
    GpuStepReport gpu;
  };

  static Traced Trace(Session& session, const Tensor& x) {
    tensorflow::RunOptions options;
    options.set_trace_level(tensorflow::RunOptions::FULL_TRACE);
    Traced traced;
    EXPECT_EQ(Compute(session, x,
                      {.run_options = &options,
                       .metadata = &traced.metadata,
                       .plan_report = &traced.plan,
                       .gpu = &traced.gpu})
                  .status(),
              absl::OkStatus());
    return traced;
  }

  // What an untraced step asks of the GPUs.
  static GpuStepReport Count(Session& session, const Tensor& x) {
    GpuStepReport report;
    EXPECT_EQ(Compute(session, x, {.gpu = &report}).status(), absl::OkStatus());
    return report;
  }

  TestGpus gpus_;
};

// For tests that count what the accelerator was asked to do.
class SimulatedGpuTest : public GpuTest {
 protected:
  SimulatedGpuTest() { gpus_.Simulate(1); }

  // A machine that tests a real GPU may lack the simulator's compiler.
  void SetUp() override {
    if (PluginUnderTest() != nullptr) GTEST_SKIP() << "it needs the simulator";
  }

  SimulatedMachine& machine() const { return gpus_.machine(); }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_GPU_TESTING_H_
