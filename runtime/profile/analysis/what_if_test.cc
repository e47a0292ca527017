#include "runtime/profile/analysis/what_if.h"

#include "gtest/gtest.h"
#include "runtime/trace/import/step_stats_testing.h"

namespace stepscope {
namespace {

class WhatIfTest : public testing::Test {
 protected:
  WhatIfTest() {
    run_.mutable_summary()->set_engine("stepscope");
    run_.mutable_machine()->set_cores(4);
    run_.mutable_settings()->set_inter_op_threads(4);
    SetIntraOp(1);
  }

  void SetIntraOp(int threads) {
    run_.mutable_settings()->set_intra_op_threads(threads);
  }

  void Add(const char* node, std::vector<std::string> inputs, int begin_ms,
           int ms, const char* thread = "a", const char* device = "/cpu:0") {
    steps_.Add(device, thread,
               {node, "Neg", std::move(inputs), (1 + begin_ms) * 1'000'000LL,
                ms * 1'000'000LL});
  }

  // Branches of 4, 3 and 2 ms between two nodes of 1 ms, on one thread.
  void AddBranches() {
    Add("in", {}, 0, 1);
    Add("x/long", {"in"}, 1, 4);
    Add("x/middle", {"in"}, 5, 3);
    Add("short", {"in"}, 8, 2);
    Add("out", {"x/long", "x/middle", "short"}, 10, 1);
  }

  double PredictMs(const Scenario& scenario) {
    return Predict(run_, ReadActivity(Imported(run_)), scenario)
        .value()
        .predicted_ms;
  }

  proto::Run run_;
  StepStatsBuilder steps_{run_};
};

TEST_F(WhatIfTest, ThreadsHelpUpToTheCriticalPath) {
  AddBranches();
  EXPECT_DOUBLE_EQ(PredictMs({1}), 11);
  EXPECT_NEAR(PredictMs({2}), 7, 0.05);
  EXPECT_NEAR(PredictMs({3}), 6, 0.05);
  EXPECT_NEAR(PredictMs({64}), 6, 0.05);
}

TEST_F(WhatIfTest, KernelsThatFillTheCoresGainNothingFromThreads) {
  AddBranches();
  SetIntraOp(4);
  EXPECT_NEAR(PredictMs({3}), 11, 0.1);
}

TEST_F(WhatIfTest, AFasterNodeCountsOnlyWhileItIsCritical) {
  AddBranches();
  EXPECT_NEAR(PredictMs({0, {{"x/long", 4}}}), 8, 0.05);
  EXPECT_NEAR(PredictMs({3, {{"x/long", 4}}}), 5, 0.05);
  EXPECT_NEAR(PredictMs({0, {{"x", 2}}}), 7.5, 0.05);
  EXPECT_NEAR(PredictMs({0, {{"Neg", 2}}}), 5.5, 0.05);
  EXPECT_TRUE(absl::IsNotFound(
      Predict(run_, ReadActivity(Imported(run_)), {0, {{"x/lo", 2}}})
          .status()));
}

TEST_F(WhatIfTest, TimeOutsideTheCallsStays) {
  AddBranches();
  run_.add_step_ms(15);
  EXPECT_NEAR(PredictMs({0, {{"Neg", 2}}}), 9.5, 0.05);
}

TEST_F(WhatIfTest, SharingTheCoresIsTakenOutOfTheMeasuredTimes) {
  SetIntraOp(4);
  Add("a", {}, 0, 4, "a");
  Add("b", {}, 0, 4, "b");
  EXPECT_NEAR(PredictMs({1}), 4, 0.05);
}

TEST_F(WhatIfTest, IterationsDoNotOverlap) {
  for (int i = 0; i < 3; ++i) {
    Add("first", {}, 2 * i, 1);
    Add("second", {"first"}, 2 * i + 1, 1);
  }
  EXPECT_NEAR(PredictMs({2}), 6, 0.05);
}

TEST_F(WhatIfTest, AStreamRunsOneKernelAtATime) {
  Add("a", {}, 0, 2, "a", "/device:GPU:0/stream:1");
  Add("b", {}, 2, 2, "a", "/device:GPU:0/stream:1");
  EXPECT_NEAR(PredictMs({4}), 4, 0.05);
}

}  // namespace
}  // namespace stepscope
