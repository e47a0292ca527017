#include "runtime/runner/runner.h"

#include <algorithm>

#include "runtime/options/option_paths.h"
#include "runtime/runner/runner_testing.h"
#include "runtime/trace/export/run_metadata_export.h"

namespace stepscope {
namespace {

// y = 2 * x, for x of shape [?,3].
class DoublerTest : public RunnerTest {
 protected:
  DoublerTest() {
    AddPlaceholder("x", {kUnknownDim, 3});
    AddConst("two", {3});
    AddNode("y", "Mul", {"x", "two"});
  }

  void Set(std::string_view path, std::string_view value) {
    ASSERT_TRUE(SetOption(options_, path, value).ok());
  }
};

TEST_F(DoublerTest, InspectsEvenWithOpsThatWeLack) {
  AddNode("a", "Imaginary", {"x"});
  AddNode("b", "Imaginary", {"a"});
  const absl::StatusOr<proto::ModelInfo> info = Inspect(SaveModel());
  ASSERT_TRUE(info.ok()) << info.status();
  EXPECT_EQ(info->format(), "graphdef_text");
  EXPECT_EQ(info->content_hash().size(), 64);
  EXPECT_EQ(info->nodes(), 5);
  EXPECT_EQ(info->constant_bytes(), 12);
  ASSERT_EQ(info->inputs_size(), 1);
  EXPECT_EQ(Describe(info->inputs(0)), "x:0 float32[?,3]");
  ASSERT_EQ(info->outputs_size(), 2);
  EXPECT_EQ(Describe(info->outputs(0)), "y:0 float32[?,3]");
  EXPECT_EQ(info->outputs(1).name(), "b:0");
  ASSERT_EQ(info->ops_size(), 4);
  EXPECT_EQ(info->ops(0).op(), "Imaginary");
  EXPECT_EQ(info->ops(0).nodes(), 2);
  EXPECT_FALSE(info->ops(0).supported());
  EXPECT_TRUE(info->ops(1).supported());
}

TEST_F(DoublerTest, DefaultOutputsLeaveOutChores) {
  AddPlaceholder("unused", {});
  AddConst("version", {});
  AddNode("two/read", "Identity", {"two"});
  AddNode("init", "NoOp", {"^assign"});
  AddNode("assign", "Assign", {"two", "two"});
  AddNode("save", "SaveV2", {"two"});
  AddNode("ready", "IsVariableInitialized", {"two"});
  AddNode("not_ready", "LogicalNot", {"ready"});
  AddNode("check", "Assert", {"x"});
  AddNode("histogram", "HistogramSummary", {"x"});
  ASSERT_TRUE(Runs());
  ASSERT_EQ(run().outputs_size(), 1);
  EXPECT_EQ(Describe(run().outputs(0)), "y:0 float32[1,3]");
  EXPECT_EQ(run().inputs_size(), 1);
}

TEST_F(RunnerTest, AsksForAFetchIfNothingLooksLikeAnOutput) {
  AddConst("version", {});
  EXPECT_TRUE(Has(Error(), "--fetch"));
  spec_.step.fetches.emplace_back("version");
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Scalar(2.0F)));
}

TEST_F(DoublerTest, ReturnsOutputsInFetchOrder) {
  Feed("x:0", Tensor::Of<float>({1, 3}, {1, 2, 3}));
  spec_.step.fetches.emplace_back("y");
  spec_.step.fetches.emplace_back("two:0");
  ASSERT_TRUE(Runs());
  EXPECT_EQ(run().outputs(0).name(), "y:0");
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Of<float>({1, 3}, {2, 4, 6})));
  EXPECT_TRUE(AreIdentical(Output(1), Tensor::Vector<float>({2, 2, 2})));
  EXPECT_EQ(run().inputs(0).source(), "in.npy");
  EXPECT_EQ(Notes(), "");
}

TEST_F(DoublerTest, RunsTargetsAlone) {
  AddNode("all", "NoOp", {"^y"});
  spec_.step.targets.emplace_back("all");
  ASSERT_TRUE(Runs());
  EXPECT_EQ(run().outputs_size(), 0);
  ASSERT_EQ(run().targets_size(), 1);
  EXPECT_EQ(Input(0), "x:0 float32[1,3]");
}

TEST_F(DoublerTest, RecordsTheRun) {
  Set("intra_op_parallelism_threads", "1");
  counts_.warmup = 2;
  counts_.timed = 5;
  counts_.traced = 2;
  ASSERT_TRUE(Runs());
  const proto::RunSummary& summary = run().summary();
  EXPECT_EQ(summary.model_name(), "model.pbtxt");
  EXPECT_EQ(summary.engine(), "stepscope");
  EXPECT_EQ(absl::StrJoin(summary.settings(), " "),
            "intra_op_parallelism_threads=1");
  EXPECT_EQ(run().options_report().verdicts_size(), 1);
  EXPECT_EQ(summary.steps(), 5);
  std::vector<double> times(run().step_ms().begin(), run().step_ms().end());
  ASSERT_EQ(times.size(), 5);
  std::ranges::sort(times);
  EXPECT_EQ(summary.median_step_ms(), times[2]);
  EXPECT_GT(run().first_step_ms(), 0);
  ASSERT_EQ(run().traced_steps_size(), 2);
  for (int i = 0; i < 2; ++i) {
    EXPECT_GT(run().traced_steps(i).step_ms(), 0);
    tensorflow::RunMetadata metadata;
    ASSERT_TRUE(metadata.ParseFromString(
        SerializeRunMetadata(run().trace(), run().trace().steps(i)).value()));
    EXPECT_EQ(metadata.step_stats().dev_stats(0).node_stats(0).node_name(),
              "y");
    EXPECT_EQ(metadata.cost_graph().node_size(), 3);
  }
  EXPECT_EQ(run().plan().nodes_size(), 3);
}

TEST_F(DoublerTest, TracesNothingIfTheUserSaysSo) {
  Set("run_options.trace_level", "NO_TRACE");
  counts_.traced = 1;
  ASSERT_TRUE(Runs());
  EXPECT_EQ(run().traced_steps_size(), 0);
  EXPECT_TRUE(Has(Notes(), "NO_TRACE"));
}

TEST_F(DoublerTest, PlacesSoftlyUnlessTheUserForbidsIt) {
  AddNode("z", "Neg", {"y"}, "device: '/job:worker/gpu:0'");
  AddNode("w", "Abs", {"z"}, "device: '/cpu:0'");
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(Has(Notes(), "lacks: '/job:worker/gpu:0' (1 node)."));
  Set("allow_soft_placement", "false");
  EXPECT_TRUE(Has(Error(), "node 'z'"));
}

TEST_F(DoublerTest, ReportsAllMissingOpsBeforeAnyInput) {
  AddPlaceholder("text", {}, "DT_STRING");
  AddNode("a", "Imaginary", {"text"});
  AddNode("b", "Invented", {"a", "y"});
  Feed("x", Tensor::Scalar(true));
  Feed("nowhere", Tensor::Scalar(true));
  const absl::Status status = TryRun().status();
  EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
  EXPECT_TRUE(Has(status.message(), "Imaginary"));
  EXPECT_TRUE(Has(status.message(), "Invented"));
}

TEST_F(DoublerTest, ExplainsBadNames) {
  FeedShape("x", {1, 3});
  FeedShape("x:0", {1, 3});
  EXPECT_TRUE(Has(Error(), "'x:0' is given twice"));
  spec_.step.inputs[1].name = "picture";
  EXPECT_TRUE(Has(Error(), "cannot feed 'picture'"));
  spec_.step.inputs.clear();
  spec_.step.fetches.emplace_back("y:1");
  EXPECT_TRUE(Has(Error(), "has 1 output"));
  spec_.step.fetches[0] = "logits";
  EXPECT_TRUE(Has(Error(), "cannot fetch 'logits'"));
}

TEST_F(DoublerTest, RefusesBadRequests) {
  counts_.timed = -1;
  EXPECT_TRUE(Has(Error(), "timed steps must be from 0 to 1000000, not -1"));
  counts_.timed = 1;
  counts_.traced = kMaxTracedSteps + 1;
  EXPECT_TRUE(Has(Error(), "traced steps"));
  const ModelSource relative = {"model.pb"};
  EXPECT_TRUE(Has(Inspect(relative).status().message(), "absolute"));
}

TEST_F(DoublerTest, ReportsEachPhaseButNotEachStep) {
  std::vector<std::string> phases;
  RunProgress last;
  on_progress_ = [&](const RunProgress& progress) {
    EXPECT_GE(progress.steps_done, last.steps_done);
    phases.push_back(progress.phase);
    last = progress;
  };
  counts_.timed = 5000;
  counts_.traced = 1;
  ASSERT_TRUE(Runs());
  EXPECT_LT(phases.size(), 2000);
  phases.erase(std::unique(phases.begin(), phases.end()), phases.end());
  EXPECT_EQ(absl::StrJoin(phases, ", "),
            "Loading the model, Planning, Running the first step, Timing, "
            "Tracing");
  EXPECT_EQ(last.steps_done, 5002);
  EXPECT_EQ(last.steps_total, 5002);
}

TEST_F(DoublerTest, StopsInThePhaseThatIsCancelled) {
  AddPlaceholder("open", Shape::UnknownRank());
  AddNode("z", "Neg", {"open"});
  counts_.warmup = 1;
  counts_.timed = kMaxTimedSteps;
  for (const std::string_view phase :
       {"Guessing input shapes", "Warming up", "Timing"}) {
    cancellation_.Reset();
    RunProgress last;
    on_progress_ = [&](const RunProgress& progress) {
      last = progress;
      if (progress.phase == phase)
        cancellation_.Cancel(absl::CancelledError("the user left"));
    };
    EXPECT_EQ(TryRun().status(), absl::CancelledError("the user left"));
    EXPECT_EQ(last.phase, phase);
    EXPECT_LE(last.steps_done, 2);
  }
}

}  // namespace
}  // namespace stepscope
