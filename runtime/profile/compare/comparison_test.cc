#include "runtime/profile/compare/comparison.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stepscope {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

NodeRow Row(const char* name, const char* op, double time_us,
            std::vector<std::string> fused = {},
            const char* device = "/job:a/replica:0/task:0/device:CPU:0") {
  return {.name = name,
          .op = op,
          .device = device,
          .time_us = time_us,
          .fused_nodes = std::move(fused)};
}

TEST(NodeChangesTest, KernelsThatShareANodeAreTotalledTogether) {
  const OpTable apart = {{Row("net/a/conv", "Conv2D", 100),
                          Row("net/a/relu", "Relu", 20, {"net/a/bias"}),
                          Row("net/b/pool", "MaxPool", 30),
                          Row("gone", "Neg", 1)}};
  const OpTable fused = {{Row("net/a/conv", "Conv2D", 90, {"net/a/bias"}),
                          Row("net/b/pool", "MaxPool", 35)}};
  const NodeChanges changes = CompareNodes(apart, fused);
  EXPECT_THAT(changes.nodes,
              ElementsAre(FieldsAre("net/a/conv", "Conv2D", 120, 90, 2, 1),
                          FieldsAre("net/b/pool", "MaxPool", 30, 35, 1, 1),
                          FieldsAre("gone", "Neg", 1, 0, 1, 0)));
  EXPECT_THAT(changes.ops[0], FieldsAre("Conv2D", "", 120, 90, 2, 1));
  EXPECT_THAT(changes.scopes,
              ElementsAre(FieldsAre("net/a", "", 120, 90, 2, 1),
                          FieldsAre("net", "", 150, 125, 3, 2),
                          FieldsAre("net/b", "", 30, 35, 1, 1)));
}

TEST(NodeChangesTest, AnotherNameForTheTaskIsNoMove) {
  const OpTable first = {{Row("a", "Neg", 1), Row("b", "Abs", 1)}};
  const OpTable second = {
      {Row("a", "Neg", 1, {}, "/job:b/replica:0/task:0/cpu:0"),
       Row("b", "Abs", 1, {}, "/job:b/replica:0/task:0/gpu:0")}};
  EXPECT_THAT(CompareNodes(first, second).moved,
              ElementsAre(FieldsAre("b", "Abs", "CPU:0", "GPU:0")));
}

class ComparisonTest : public testing::Test {
 protected:
  static proto::Run MakeRun(int64_t id, double step_ms) {
    proto::Run run;
    run.mutable_summary()->set_run_id(id);
    run.mutable_summary()->set_engine("stepscope");
    run.mutable_model()->set_content_hash("abc");
    run.mutable_machine()->set_cores(2);
    run.add_inputs()->set_checksum(1);
    run.mutable_step_ms()->Resize(20, step_ms);
    run.set_lost_core_share(0);
    return run;
  }

  void AddRepetition(int64_t id, int64_t of, int64_t pair, double step_ms) {
    proto::RunSummary& run = *history_.Add();
    run.set_run_id(id);
    run.mutable_interleaving()->set_id(pair);
    run.mutable_interleaving()->set_repeats_run(of);
    run.mutable_interleaving()->mutable_round_ms()->Resize(12, step_ms);
  }

  Comparison Compare() const {
    return CompareRuns({first_, {}}, {second_, {}}, history_);
  }

  proto::Run first_ = MakeRun(1, 10);
  proto::Run second_ = MakeRun(2, 25);
  google::protobuf::RepeatedPtrField<proto::RunSummary> history_;
};

TEST_F(ComparisonTest, TheGateNeedsMoreThanItsPercent) {
  EXPECT_EQ(Compare().Headline(), "Run 2 is slower than run 1");
  EXPECT_THAT(Compare().warnings, IsEmpty());
  EXPECT_EQ(Compare().Gate(5), GateResult::kOverLimit);
  EXPECT_EQ(Compare().Gate(150), GateResult::kCannotTell);
  EXPECT_EQ(Compare().Gate(400), GateResult::kWithinLimit);
  second_.mutable_step_ms()->Truncate(1);
  EXPECT_EQ(Compare().Gate(5), GateResult::kCannotTell);
}

TEST_F(ComparisonTest, ARunThatLostItsCoresIsNotCalledSlower) {
  second_.set_lost_core_share(0.5);
  EXPECT_EQ(Compare().step.verdict(), StepVerdict::kNoDifference);
  EXPECT_EQ(Compare().Gate(5), GateResult::kCannotTell);
}

TEST_F(ComparisonTest, TheGateDoesNotHoldTracedStepsAgainstUntracedOnes) {
  first_.clear_step_ms();
  for (int i = 0; i < 10; ++i) first_.add_traced_steps()->set_step_ms(100);
  EXPECT_EQ(Compare().Gate(5), GateResult::kCannotTell);
}

TEST_F(ComparisonTest, TheNewestInterleavedRepetitionDecides) {
  AddRepetition(8, 5, 77, 1);
  AddRepetition(7, 1, 77, 9);
  AddRepetition(6, 1, 88, 10);
  AddRepetition(5, 2, 88, 7);
  AddRepetition(4, 2, 99, 20);
  AddRepetition(3, 1, 99, 10);
  const Comparison comparison = Compare();
  EXPECT_EQ(comparison.step.verdict(), StepVerdict::kFaster);
  EXPECT_EQ(comparison.Basis(),
            "A 99% interval from 12 interleaved rounds, stored as runs 6 and "
            "5.");
}

TEST_F(ComparisonTest, ItListsSettingsAndWarnsOfEverythingElse) {
  first_.mutable_options()->mutable_config()->set_placement_period(3);
  second_.mutable_options()->add_set_paths("allow_soft_placement");
  second_.mutable_model()->set_content_hash("def");
  second_.mutable_inputs(0)->set_checksum(2);
  second_.mutable_machine()->set_cores(4);
  EXPECT_THAT(
      Compare().settings,
      ElementsAre(FieldsAre("allow_soft_placement", std::nullopt, "false"),
                  FieldsAre("placement_period", "3", std::nullopt)));
  EXPECT_THAT(Compare().warnings,
              ElementsAre(HasSubstr("models"), HasSubstr("inputs"),
                          HasSubstr("machines")));
}

}  // namespace
}  // namespace stepscope
