#include "runtime/profile/compare/difference.h"

#include <cmath>
#include <random>

#include "gtest/gtest.h"
#include "runtime/profile/compare/rounds.h"

namespace stepscope {
namespace {

// Has slow spells that outlast many steps, jitter, and rare long stalls.
class NoisyMachine {
 public:
  explicit NoisyMachine(int seed) : random_(seed) {}

  double Time(double step_ms) {
    spell_ = 0.99 * spell_ + 0.02 * normal_(random_);
    const double stall = random_() % 25 == 0 ? 4 : 1;
    return step_ms * stall * std::exp(spell_ + 0.04 * normal_(random_));
  }

  Difference Interleave(double first_ms, double second_ms) {
    Rounds rounds;
    while (rounds.NeedsMore(/*has_time=*/rounds.size() < 60)) {
      EXPECT_TRUE(rounds
                      .Play([&] { return Time(first_ms); },
                            [&] { return Time(second_ms); })
                      .ok());
    }
    return rounds.difference();
  }

  std::vector<double> Run(double step_ms, int steps) {
    std::vector<double> times(steps);
    for (double& time : times) time = Time(step_ms);
    return times;
  }

 private:
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  double spell_ = 0;
};

constexpr int kTries = 200;

TEST(DifferenceTest, InterleavedEqualsAreSeldomCalledDifferent) {
  int alarms = 0;
  for (int seed = 0; seed < kTries; ++seed) {
    alarms += NoisyMachine(seed).Interleave(5, 5).verdict() !=
              StepVerdict::kNoDifference;
  }
  EXPECT_LE(alarms, kTries / 50);
}

TEST(DifferenceTest, InterleavingFindsATenthAndBracketsIt) {
  int found = 0;
  int bracketed = 0;
  for (int seed = 0; seed < kTries; ++seed) {
    const Difference difference = NoisyMachine(seed).Interleave(5, 5.5);
    found += difference.verdict() == StepVerdict::kSlower;
    bracketed += difference.low < 0.1 && 0.1 < difference.high;
  }
  EXPECT_GE(found, 0.95 * kTries);
  EXPECT_GE(bracketed, 0.97 * kTries);
}

TEST(DifferenceTest, MoreStepsDoNotTurnDriftIntoADifference) {
  int alarms = 0;
  int found = 0;
  for (int seed = 0; seed < kTries; ++seed) {
    NoisyMachine machine(seed);
    const std::vector<double> first = machine.Run(5, 500);
    alarms +=
        CompareSeparateRuns({first, 0}, {machine.Run(5, 500), 0}).verdict() !=
        StepVerdict::kNoDifference;
    found +=
        CompareSeparateRuns({first, 0}, {machine.Run(2, 500), 0}).verdict() ==
        StepVerdict::kFaster;
  }
  EXPECT_LE(alarms, kTries / 20);
  EXPECT_GE(found, 0.95 * kTries);
}

TEST(DifferenceTest, ASpellThatLastsAWholeRunIsNoDifference) {
  const std::vector<double> usual(50, 1);
  const std::vector<double> slow(50, 1.3);
  EXPECT_EQ(CompareSeparateRuns({usual, 0}, {slow, 0}).verdict(),
            StepVerdict::kNoDifference);
}

TEST(DifferenceTest, LostCoresExplainOnlyThatTheirRunWasSlow) {
  const std::vector<double> fast(50, 1);
  const std::vector<double> slow(50, 2.5);
  EXPECT_EQ(CompareSeparateRuns({fast, 0}, {slow, 0}).verdict(),
            StepVerdict::kSlower);
  EXPECT_EQ(CompareSeparateRuns({fast, 0.5}, {slow, 0}).verdict(),
            StepVerdict::kSlower);
  EXPECT_EQ(CompareSeparateRuns({fast, 0}, {slow, 0.5}).verdict(),
            StepVerdict::kNoDifference);
  EXPECT_EQ(CompareSeparateRuns({slow, 0.5}, {fast, 0}).verdict(),
            StepVerdict::kNoDifference);
  EXPECT_EQ(CompareSeparateRuns({fast, 0}, {slow}).verdict(),
            StepVerdict::kNoDifference);
}

TEST(DifferenceTest, AGateNeedsTheWholeIntervalOnOneSide) {
  const auto gate = [](double low, double change, double high) {
    return Difference{
        .change = change, .has_interval = true, .low = low, .high = high}
        .Gate(0.05);
  };
  EXPECT_EQ(gate(-0.04, 0, 0.04), GateResult::kWithinLimit);
  EXPECT_EQ(gate(0.06, 0.1, 0.14), GateResult::kOverLimit);
  EXPECT_EQ(gate(-0.89, 0.45, 18.44), GateResult::kCannotTell);
  EXPECT_EQ(gate(0.01, 0.08, 0.15), GateResult::kCannotTell);
  EXPECT_EQ(gate(-0.3, -0.1, 0.1), GateResult::kCannotTell);
  // However many rounds there are, two sessions differ a little.
  EXPECT_EQ(gate(0.039, 0.04, 0.041), GateResult::kCannotTell);
  EXPECT_EQ(gate(0.059, 0.06, 0.061), GateResult::kCannotTell);
  EXPECT_EQ(Difference{.change = -0.9}.Gate(0.05), GateResult::kCannotTell);
}

TEST(DifferenceTest, AGateSeldomFailsEqualsAndNeverPassesATenth) {
  int failed = 0;
  int passed = 0;
  for (int seed = 0; seed < kTries; ++seed) {
    failed += NoisyMachine(seed).Interleave(5, 5).Gate(0.05) ==
              GateResult::kOverLimit;
    passed += NoisyMachine(seed).Interleave(5, 5.5).Gate(0.05) ==
              GateResult::kWithinLimit;
  }
  EXPECT_LE(failed, kTries / 20);
  EXPECT_EQ(passed, 0);
}

TEST(DifferenceTest, RoundsGoOnWhileAGatesLimitIsInDoubt) {
  NoisyMachine machine(0);
  Rounds rounds;
  while (rounds.NeedsMore(/*has_time=*/true)) {
    ASSERT_TRUE(rounds
                    .Play([&] { return machine.Time(1); },
                          [&] { return machine.Time(3); })
                    .ok());
  }
  rounds.set_limit(0.05);
  EXPECT_FALSE(rounds.NeedsMore(/*has_time=*/true));
  rounds.set_limit(rounds.difference().change);
  EXPECT_TRUE(rounds.NeedsMore(/*has_time=*/true));
}

// Tables of the signed-rank test give 8 as the critical value for 10 pairs at
// 95%, so the interval runs from the 9th lowest mean to the 9th highest. The
// normal approximation is one rank more careful.
TEST(DifferenceTest, TheIntervalIsWilcoxons) {
  const std::vector<double> first(10, 1);
  std::vector<double> second(10);
  for (int i = 0; i < 10; ++i) second[i] = std::exp(std::ldexp(1e-3, i));
  const Difference difference = CompareRounds(first, second, k95Percent);
  EXPECT_NEAR(std::log1p(difference.low), (2e-3 + 8e-3) / 2, 1e-12);
  EXPECT_NEAR(std::log1p(difference.high), (4e-3 + 512e-3) / 2, 1e-12);
  EXPECT_NEAR(std::log1p(difference.change), 64e-3, 1e-12);
}

TEST(DifferenceTest, ASteadyPercentIsNoDifference) {
  EXPECT_EQ(
      CompareRounds(std::vector(50, 1.0), std::vector(50, 1.01)).verdict(),
      StepVerdict::kNoDifference);
}

TEST(DifferenceTest, TooFewOrBrokenTimesGiveNoVerdict) {
  const std::vector<double> broken = {0, -1, NAN, INFINITY, 2};
  const Difference difference = CompareSeparateRuns({broken}, {{3, 3, 3, 3}});
  EXPECT_EQ(difference.verdict(), StepVerdict::kTooFewSteps);
  EXPECT_EQ(difference.ToString(), "+50.0%");
  EXPECT_EQ(CompareRounds(broken, broken).verdict(), StepVerdict::kTooFewSteps);
  EXPECT_EQ(CompareRounds({}, {}).first_ms, 0);
}

}  // namespace
}  // namespace stepscope
