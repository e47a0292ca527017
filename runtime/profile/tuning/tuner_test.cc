#include "runtime/profile/tuning/tuner.h"

#include <cmath>
#include <functional>
#include <random>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/options/option_paths.h"
#include "runtime/profile/compare/option_changes.h"
#include "runtime/profile/tuning/tune_report.h"

namespace stepscope {
namespace {

using proto::TuneSettings;
using proto::TuneTrial;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kCores = 8;

struct Figures {
  double ms = 10;
  int64_t bytes = 1000;
};

// A noisy machine whose clock moves only with the work.
class FakeTrialRunner : public TrialRunner {
 public:
  using Truth = std::function<absl::StatusOr<Figures>(const proto::Options&,
                                                      int64_t batch_size)>;

  FakeTrialRunner(int seed, Truth truth)
      : random_(seed), truth_(std::move(truth)) {}

  absl::StatusOr<std::unique_ptr<Candidate>> Open(const proto::Options& options,
                                                  int64_t batch_size) override {
    EXPECT_LT(living_, 2);
    seconds_ += 0.05;
    const absl::StatusOr<Figures> figures = truth_(options, batch_size);
    if (!figures.ok()) return figures.status();
    return std::make_unique<FakeCandidate>(*this, *figures);
  }

  absl::StatusOr<proto::OptionsReport> Check(
      const proto::Options& options) override {
    proto::OptionsReport report;
    if (!ignored.empty() && std::ranges::count(ListSetOptions(options), ignored,
                                               &SetField::path) > 0) {
      report.add_verdicts()->set_field(ignored);
      report.mutable_verdicts(0)->set_status(proto::OptionOutcome::NO_EFFECT);
    }
    return report;
  }

  double seconds() override { return seconds_; }
  absl::Status cancelled() override {
    return seconds_ > cancel_at ? absl::CancelledError() : absl::OkStatus();
  }
  void ShowPhase(std::string_view phase) override { phase_ = phase; }
  void ShowTrial(const TuneTrial&) override { ++trials_shown; }

  bool is_confirming() const { return phase_.starts_with("Confirming"); }

  std::string ignored;
  double cancel_at = INFINITY;
  int trials_shown = 0;
  // By run.
  std::vector<int> turns;

 private:
  class FakeCandidate : public Candidate {
   public:
    FakeCandidate(FakeTrialRunner& runner, Figures figures)
        : runner_(runner), figures_(figures) {
      ++runner.living_;
    }
    ~FakeCandidate() override { --runner_.living_; }

    absl::StatusOr<double> TakeTurn() override {
      ++turns_;
      const double ms = figures_.ms * std::lognormal_distribution(
                                          0.2 * std::sin(runner_.seconds_),
                                          0.05)(runner_.random_);
      runner_.seconds_ += ms / 1e3;
      return ms;
    }
    int64_t memory_bytes() const override { return figures_.bytes; }
    const proto::Run& run() const override {
      return proto::Run::default_instance();
    }
    absl::StatusOr<proto::RunSummary> Store(
        std::string_view, const proto::Interleaving* interleaving) override {
      runner_.turns.push_back(turns_);
      proto::RunSummary run;
      run.set_run_id(std::ssize(runner_.turns));
      run.set_engine("stepscope");
      if (interleaving != nullptr) *run.mutable_interleaving() = *interleaving;
      return run;
    }

   private:
    FakeTrialRunner& runner_;
    const Figures figures_;
    int turns_ = 0;
  };

  std::mt19937 random_;
  const Truth truth_;
  double seconds_ = 0;
  int living_ = 0;
  std::string phase_;
};

absl::StatusOr<proto::TuneResult> TuneFrom(int intra_op,
                                           FakeTrialRunner& runner,
                                           const TuneSettings& settings = {}) {
  proto::Options start;
  start.mutable_config()->set_intra_op_parallelism_threads(intra_op);
  return Tune(start, CompleteTuneSettings(settings, kCores).value(), kCores,
              runner);
}

int IntraOp(const proto::Options& options) {
  const int threads = options.config().intra_op_parallelism_threads();
  return threads > 0 ? threads : kCores;
}

bool Spins(const proto::Options& options) {
  return !options.config().experimental().disable_thread_spinning();
}

// Best with 2 intra-op threads, 4 inter-op threads and no spinning.
absl::StatusOr<Figures> Valley(const proto::Options& options, int64_t) {
  const int inter_op = options.config().inter_op_parallelism_threads();
  return Figures{10 * (1 + 0.5 * std::abs(std::log2(IntraOp(options) / 2.0))) *
                     (inter_op == 4 ? 0.8 : 1) * (Spins(options) ? 1.1 : 1),
                 1000 * IntraOp(options)};
}

TEST(TunerTest, FindsTheBestWithinItsBudget) {
  for (int seed = 0; seed < 5; ++seed) {
    FakeTrialRunner runner(seed, Valley);
    const proto::TuneResult result = TuneFrom(64, runner).value();
    EXPECT_THAT(result.trials(result.best()).changes(),
                ElementsAre("experimental.disable_thread_spinning=true",
                            "inter_op_parallelism_threads=4",
                            "intra_op_parallelism_threads=2"));
    EXPECT_EQ(Confirmation(result).verdict(), StepVerdict::kFaster);
    EXPECT_LE(runner.seconds(), 30);
    EXPECT_EQ(runner.trials_shown, result.trials_size());
    EXPECT_THAT(TunedPython(result), HasSubstr("# Measured on Stepscope"));
  }
}

TEST(TunerTest, KeepsTheStartWhenAllAreEqual) {
  for (int seed = 0; seed < 5; ++seed) {
    FakeTrialRunner runner(seed,
                           [](const auto&, int64_t) { return Figures(); });
    EXPECT_EQ(TuneFrom(1, runner)->best(), 0);
  }
}

TEST(TunerTest, DropsHopelessTrialsAfterThreeRounds) {
  FakeTrialRunner runner(0, [](const proto::Options& options, int64_t) {
    return Figures{IntraOp(options) == 1 ? 10.0 : 30.0};
  });
  const proto::TuneResult result = TuneFrom(1, runner).value();
  EXPECT_EQ(result.trials(1).outcome(), TuneTrial::WORSE);
  EXPECT_EQ(runner.turns.at(1), 3);
}

TEST(TunerTest, AWinnerThatFailsItsConfirmationIsNotRecommended) {
  const FakeTrialRunner* self = nullptr;
  FakeTrialRunner runner(0, [&](const proto::Options& options, int64_t) {
    return Figures{IntraOp(options) == 1   ? 10.0
                   : self->is_confirming() ? 11.0
                                           : 5.0};
  });
  self = &runner;
  const proto::TuneResult result = TuneFrom(1, runner).value();
  EXPECT_EQ(result.best(), 0);
  EXPECT_THAT(result.notes(), ElementsAre(HasSubstr("did not beat the start")));
}

TEST(TunerTest, AFastCandidateWithWrongOutputsIsRejected) {
  FakeTrialRunner runner(
      0, [](const proto::Options& options, int64_t) -> absl::StatusOr<Figures> {
        if (!Spins(options))
          return absl::FailedPreconditionError("other values");
        return Figures();
      });
  const proto::TuneResult result = TuneFrom(1, runner).value();
  EXPECT_EQ(result.best(), 0);
  EXPECT_EQ(
      std::ranges::count(result.trials(), "other values", &TuneTrial::reason),
      1);
}

TEST(TunerTest, MemoryGoals) {
  const auto threads_for = [](TuneSettings::Goal goal, int64_t limit) {
    FakeTrialRunner runner(0, [](const proto::Options& options, int64_t) {
      return Figures{80.0 / IntraOp(options), 1000 * IntraOp(options)};
    });
    TuneSettings settings;
    settings.set_goal(goal);
    settings.set_memory_limit_bytes(limit);
    const proto::TuneResult result = TuneFrom(8, runner, settings).value();
    EXPECT_EQ(ParetoFront(result.trials()).size(), 4);
    return IntraOp(result.trials(result.best()).options());
  };
  EXPECT_EQ(threads_for(TuneSettings::MEMORY, 0), 1);
  EXPECT_EQ(threads_for(TuneSettings::MEMORY, 4500), 4);
  EXPECT_EQ(threads_for(TuneSettings::LATENCY, 2000), 2);
  EXPECT_EQ(threads_for(TuneSettings::MEMORY, 10), 1);
}

TEST(TunerTest, TriesBatchSizesOnlyForThroughput) {
  FakeTrialRunner runner(0, [](const proto::Options&, int64_t batch_size) {
    return Figures{batch_size == 16 ? 5.0 : 10.0};
  });
  TuneSettings settings;
  for (const int size : {4, 16, 64}) settings.add_batch_sizes(size);
  EXPECT_FALSE(CompleteTuneSettings(settings, kCores).ok());
  settings.set_goal(TuneSettings::THROUGHPUT);
  const proto::TuneResult result = TuneFrom(1, runner, settings).value();
  EXPECT_EQ(result.trials(result.best()).batch_size(), 16);
}

TEST(TunerTest, LeavesAloneWhatTheEngineIgnores) {
  FakeTrialRunner runner(0, Valley);
  runner.ignored = "intra_op_parallelism_threads";
  const proto::TuneResult result = TuneFrom(64, runner).value();
  ASSERT_EQ(result.unreachable_size(), 1);
  for (const TuneTrial& trial : result.trials())
    EXPECT_EQ(IntraOp(trial.options()), 64);
}

TEST(TunerTest, StopsWhenCancelled) {
  FakeTrialRunner runner(0, Valley);
  runner.cancel_at = 1;
  EXPECT_TRUE(absl::IsCancelled(TuneFrom(64, runner).status()));
  EXPECT_LT(runner.seconds(), 3);
}

}  // namespace
}  // namespace stepscope
