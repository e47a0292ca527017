// What a trace and a plan's report show of compiled GPU regions.

#include <map>
#include <set>

#include "proto/stepscope/trace.pb.h"
#include "runtime/session/gpu_testing.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::HasSubstr;

class GpuRegionTracesTest : public GpuTest {
 protected:
  GpuRegionTracesTest() {
    gpus_.Simulate(1, 1 << 30, /*has_tracer=*/true);
    gpus_.machine().compiler = SimulatedMachine::Compiler::kHost;
  }

  // y = softmax(-x) w, where the first two nodes make one generated kernel.
  static Graph Weighted() {
    Graph graph;
    AddPlaceholder(graph, "x", {4, 8});
    AddConstant(graph, "w", RandomFloats({8, 16}, 1));
    AddNode(graph, "negated", "Neg", {"x"});
    AddNode(graph, "softmax", "Softmax", {"negated"});
    AddNode(graph, "y", "MatMul", {"softmax", "w"});
    return graph;
  }

  static std::unique_ptr<Session> OpenWarm() {
    auto session = Open(Weighted());
    for (int step = 0; step < 3; ++step) Count(*session, Iota({4, 8}));
    return session;
  }
};

TEST_F(GpuRegionTracesTest, ATracedStepIsTheSameReplayAndNamesTheUsersNodes) {
  const auto session = OpenWarm();
  for (const auto level : {tensorflow::RunOptions::SOFTWARE_TRACE,
                           tensorflow::RunOptions::FULL_TRACE}) {
    tensorflow::RunOptions options;
    options.set_trace_level(level);
    proto::Trace trace;
    GpuStepReport report;
    gpus_.machine().launches = 0;
    ASSERT_TRUE(
        Compute(*session, Iota({4, 8}),
                {.run_options = &options, .trace = &trace, .gpu = &report})
            .ok());
    EXPECT_TRUE(report.replayed);
    EXPECT_EQ(gpus_.machine().launches, 0);
    ASSERT_EQ(CheckTrace(trace), absl::OkStatus());

    std::map<proto::SpanKind, std::set<std::string>> nodes;
    int64_t kernels = 0;
    int64_t kept_bytes = 0;
    for (int row = 0; row < CountSpans(trace.steps(0)); ++row) {
      const TraceSpan span = SpanAt(trace.steps(0), row);
      if (span.kind == proto::SPAN_GPU_KERNEL || IsCopy(span.kind)) {
        ASSERT_NE(span.launch, kNoRow);
        EXPECT_EQ(SpanAt(trace.steps(0), span.launch).node, span.node);
      }
      if (!IsOnTimeline(span.kind)) continue;
      nodes[span.kind].insert(
          trace.names(trace.graphs(0).nodes(span.node).name()));
      kernels += span.kind == proto::SPAN_GPU_KERNEL ? 1 : 0;
      kept_bytes += trace.details(span.detail).memory().persistent_bytes();
    }
    EXPECT_EQ(kernels, report.launches);
    // The input, the softmax and the result.
    EXPECT_GE(kept_bytes, 4 * (32 + 32 + 64));
    EXPECT_EQ(nodes, (std::map<proto::SpanKind, std::set<std::string>>{
                         {proto::SPAN_LAUNCH, {"softmax", "y"}},
                         {proto::SPAN_GPU_KERNEL, {"softmax", "y"}},
                         {proto::SPAN_COPY_TO_GPU, {"x/_recv_0_to_1"}},
                         {proto::SPAN_COPY_FROM_GPU, {"y/_recv_0_to_0"}}}));
  }
}

TEST_F(GpuRegionTracesTest, AKernelListsItsNodesAndTheyNameTheirKernel) {
  const Traced traced = Trace(*OpenWarm(), Iota({4, 8}));
  EXPECT_THAT(traced.Node("softmax").fused_nodes(),
              testing::UnorderedElementsAre("softmax", "negated"));
  EXPECT_EQ(traced.Node("softmax").computed_by(), "");
  EXPECT_EQ(traced.Node("negated").computed_by(), "softmax");
  EXPECT_THAT(traced.Node("negated").notes(),
              Contains(HasSubstr("the GPU kernel of 'softmax'")));
  EXPECT_EQ(traced.Node("negated").flops(), 0);
  EXPECT_GE(traced.Node("y").flops(), 2 * 4 * 8 * 16);
  EXPECT_LT(traced.Node("y").flops(), 2 * 2 * 4 * 8 * 16);
  EXPECT_GE(traced.Node("y").bytes_accessed(), 4 * (32 + 128 + 64));
}

TEST_F(GpuRegionTracesTest, RecordsThatDoNotMatchMeanSingleLaunches) {
  const auto session = OpenWarm();
  gpus_.machine().record_fault = SimulatedMachine::RecordFault::kForeignIds;
  // The first trace may be the one that finds the fault.
  Trace(*session, Iota({4, 8}));
  EXPECT_FALSE(Trace(*session, Iota({4, 8})).gpu.replayed);
  EXPECT_TRUE(Count(*session, Iota({4, 8})).replayed);
}

}  // namespace
}  // namespace stepscope
