// Advice on made-up traces, whose times no machine's load can change.
// The tests in tests/tuning use real runs.

#include "runtime/profile/advice/advice.h"

#include "gmock/gmock.h"
#include "runtime/trace/import/profile_testing.h"
#include "runtime/trace/import/step_stats_testing.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Advice AdviceOn(const proto::Run& run) {
  return Advise(run, ReadActivity(run));
}

std::vector<std::string> Kinds(const proto::Run& run) {
  std::vector<std::string> kinds;
  for (const Finding& finding : AdviceOn(run).findings)
    kinds.push_back(finding.kind);
  return kinds;
}

Finding First(const proto::Run& run) { return AdviceOn(run).findings.at(0); }

// One marked step of 10 ms.
ProfileWriter OneStep() {
  ProfileWriter profile;
  profile.OnHost("python", "train", 0, 10'000, {{"step_num", 0}});
  return profile;
}

TEST(TraceAdviceTest, InputBoundNamesTheSlowStageBehindAPrefetch) {
  const auto run = [](const std::string& last, int wait) {
    ProfileWriter profile = OneStep();
    const std::string path = "Iterator::Root::" + last;
    profile.OnHost("tf_data_get", "IteratorGetNextOp::DoCompute", 0, wait);
    profile.OnHost("tf_data_get", path, 0, wait);
    profile.OnHost("tf_data_worker", path + "::Map", 0, 8000);
    profile.OnHost("tf_data_worker", path + "::Map::TFRecord", 0, 500);
    profile.OnHost("compute", "a:Sort", wait, 10'000 - wait);
    return profile.Import();
  };
  const Finding finding = First(run("Prefetch", 7000));
  EXPECT_EQ(finding.kind, "input_bound");
  EXPECT_EQ(finding.nodes.at(0), "Iterator::Root::Prefetch::Map");
  EXPECT_THAT(finding.remedy, HasSubstr("num_parallel_calls"));
  EXPECT_THAT(finding.remedy, Not(HasSubstr("no prefetch")));
  EXPECT_THAT(First(run("Batch", 8000)).remedy, HasSubstr("no prefetch"));
  // A slow pipeline that keeps ahead of the model is no finding.
  EXPECT_THAT(Kinds(run("Prefetch", 50)), IsEmpty());
}

TEST(TraceAdviceTest, AGapIsBlamedOnTheInnermostCallOfTheHost) {
  for (const bool has_gpu : {true, false}) {
    const auto run = [&](int gap) {
      ProfileWriter profile = OneStep();
      profile.OnHost("python", "callbacks", 0, gap);
      profile.OnHost("python", "write_summary", 10, gap - 20);
      if (has_gpu) {
        profile.OnGpu("sort", gap, 10'000 - gap);
      } else {
        profile.OnHost("compute", "a:Sort", gap, 10'000 - gap);
      }
      return profile.Import();
    };
    const Finding finding = First(run(6000));
    EXPECT_EQ(finding.kind, has_gpu ? "gpu_idle" : "host_bound");
    EXPECT_THAT(finding.nodes, ElementsAre("write_summary"));
    EXPECT_NEAR(finding.stake_ms, 6, 1e-9);
    EXPECT_THAT(Kinds(run(500)), IsEmpty());
  }
}

TEST(TraceAdviceTest, ManyShortGapsAreLaunches) {
  for (const int kernel : {3, 19}) {
    ProfileWriter profile = OneStep();
    for (int i = 0; i < 500; ++i) profile.OnGpu("sort", 20 * i, kernel);
    EXPECT_EQ(Kinds(profile.Import()),
              kernel == 3 ? std::vector<std::string>{"launch_bound"}
                          : std::vector<std::string>{});
  }
}

TEST(TraceAdviceTest, OnlyRepeatedTracingIsRetracing) {
  const auto run = [](int traced_steps) {
    ProfileWriter profile;
    for (int step = 0; step < 5; ++step) {
      const int tracing = step < traced_steps ? 900 : 0;
      profile.OnHost("python", "f", 1000 * step, 1000,
                     {{"tf_function_call", tracing ? "traced" : "notTraced"}});
      profile.OnHost("compute", "a:Sort", 1000 * step + tracing,
                     1000 - tracing);
    }
    return profile.Import();
  };
  EXPECT_THAT(Kinds(run(5)), ElementsAre("retracing"));
  EXPECT_NEAR(First(run(5)).share, 0.9, 1e-9);
  EXPECT_THAT(Kinds(run(1)), IsEmpty());
}

TEST(TraceAdviceTest, AKernelsNameTellsItsPrecision) {
  const auto run = [](const char* kernel) {
    ProfileWriter profile = OneStep();
    profile.OnGpu(kernel, 0, 10'000, {{"tf_op", "a:MatMul"}});
    return profile.Import();
  };
  EXPECT_THAT(Kinds(run("ampere_sgemm_128x64_nn")),
              ElementsAre("lower_precision"));
  EXPECT_THAT(Kinds(run("sm90_xmma_gemm_f32f32_tf32f32_f32")), IsEmpty());
}

TEST(TraceAdviceTest, AMatMulOnTheCpuIsWrongOnlyBesideAGpu) {
  ProfileWriter profile = OneStep();
  profile.OnHost("compute", "a:MatMul", 0, 9900);
  EXPECT_THAT(Kinds(profile.Import()), IsEmpty());
  profile.OnGpu("sort", 9900, 100);
  EXPECT_THAT(Kinds(profile.Import()), ElementsAre("wrong_device"));
}

TEST(TraceAdviceTest, ACollectiveIsAWaitForOtherTasks) {
  const auto run = [](int wait) {
    ProfileWriter profile = OneStep();
    profile.OnGpu("sort", 0, 10'000 - wait);
    profile.OnGpu("ncclKernel_AllReduce", 10'000 - wait, wait);
    return profile.Import();
  };
  EXPECT_THAT(Kinds(run(6000)), ElementsAre("task_bound"));
  EXPECT_THAT(Kinds(run(600)), IsEmpty());
}

// A run of ours, on a machine of 100 GFLOP/s and 10 GB/s.
class RunAdviceTest : public testing::Test {
 protected:
  RunAdviceTest() {
    run_.mutable_summary()->set_engine("stepscope");
    run_.mutable_machine()->set_cores(1);
    run_.mutable_settings()->set_intra_op_threads(1);
    run_.mutable_settings()->set_inter_op_threads(1);
    run_.mutable_settings()->mutable_passes()->set_tiled_kernels(true);
    run_.mutable_peaks()->set_flops_per_second(100e9);
    run_.mutable_peaks()->set_bytes_per_second(10e9);
  }

  void AddMatMul(const std::string& device, int begin_us, int micros,
                 int64_t flops) {
    proto::PlannedNode& node = *run_.mutable_plan()->add_nodes();
    node.set_name(absl::StrCat("product", begin_us));
    node.set_op("MatMul");
    node.set_flops(flops);
    node.set_bytes_accessed(1000);
    step_.Add(device, "",
              {node.name(),
               "MatMul",
               {},
               1 + 1000 * int64_t{begin_us},
               1000 * int64_t{micros}});
  }

  proto::Run Timed(double traced_ms, double untraced_ms) const {
    proto::Run run = Imported(run_);
    run.mutable_traced_steps(0)->set_step_ms(traced_ms);
    run.add_step_ms(untraced_ms);
    return run;
  }

  proto::Run run_;
  StepStatsBuilder step_{run_};
};

constexpr char kCpu[] = "/device:CPU:0";
constexpr char kStream[] = "/device:GPU:0/stream:1";

TEST_F(RunAdviceTest, ABusyMachineIsNotASlowKernel) {
  AddMatMul(kCpu, 0, 10'000, 100'000'000);
  EXPECT_THAT(Kinds(Timed(10, 10)), ElementsAre("below_roofline"));
  run_.set_lost_core_share(0.6);
  EXPECT_THAT(Kinds(Timed(10, 10)), ElementsAre("busy_machine"));
}

TEST_F(RunAdviceTest, WithoutAFindingItSaysHowFarTheStepIsFromItsBound) {
  AddMatMul(kCpu, 0, 10'000, 800'000'000);
  const Advice advice = AdviceOn(Timed(10, 10));
  EXPECT_THAT(advice.findings, IsEmpty());
  EXPECT_THAT(
      advice.summary,
      HasSubstr("bound by arithmetic: at the measured peaks its ops would "
                "take 8.00 ms, and it takes 1.2 times that"));
}

TEST_F(RunAdviceTest, GapsThatOnlyTracingMadeAreNoFinding) {
  for (int i = 0; i < 100; ++i) AddMatMul(kStream, 100 * i, 20, 1'000'000'000);
  EXPECT_THAT(Kinds(Timed(10, 9)), Contains("launch_bound"));
  EXPECT_THAT(Kinds(Timed(10, 2.1)), ElementsAre("lower_precision"));
}

TEST_F(RunAdviceTest, LowerPrecisionGivesTheMeasuredChangeOfTheOutputs) {
  AddMatMul(kStream, 0, 1000, 10'000'000'000);
  run_.mutable_lower_precision()->set_output_change(3e-4);
  EXPECT_THAT(First(Timed(1, 1)).remedy, HasSubstr("moved by 0.0003"));
  proto::OptionOutcome& outcome =
      *run_.mutable_options_report()->add_verdicts();
  outcome.set_field("stepscope.allow_tf32");
  outcome.set_value("true");
  outcome.set_status(proto::OptionOutcome::HONOURED);
  EXPECT_THAT(Kinds(Timed(1, 1)), IsEmpty());
}

TEST_F(RunAdviceTest, LittleWorkIsWrongForAGpu) {
  for (int i = 0; i < 100; ++i) AddMatMul(kStream, 40 * i, 3, 1000);
  const Finding finding = First(Timed(4.5, 4.5));
  EXPECT_EQ(finding.kind, "wrong_device");
  EXPECT_EQ(finding.changes.at(0).ToString(), "device_count.GPU=0");
}

TEST_F(RunAdviceTest, MuchWorkIsWrongForACpuBesideAHiddenGpu) {
  AddMatMul(kCpu, 0, 10'000, 800'000'000);
  run_.mutable_machine()->add_gpus("a GPU");
  EXPECT_THAT(Kinds(Timed(10, 10)), ElementsAre("wrong_device"));
  run_.mutable_settings()->set_gpu_devices(1);
  EXPECT_THAT(Kinds(Timed(10, 10)), IsEmpty());
}

}  // namespace
}  // namespace stepscope
