#include "runtime/profile/tuning/tuner.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/compare/rounds.h"
#include "runtime/profile/report/units.h"
#include "runtime/profile/tuning/search_space.h"

namespace stepscope {
namespace {

using proto::TuneSettings;
using proto::TuneTrial;

constexpr double kDefaultBudgetSeconds = 30;
constexpr double kMaxBudgetSeconds = 24 * 3600;
constexpr int kMaxClients = 256;
constexpr int64_t kMaxBatchSize = 1 << 20;
constexpr int kMaxBatchSizes = 64;

// Of the budget.
constexpr double kConfirmationShare = 0.15;
constexpr double kRaceShare = 0.05;
constexpr int kMaxPasses = 3;
// A race ends once it is clear that the challenger gains less.
constexpr double kWorthwhileGain = 0.03;
// One that is this much slower in each of its first rounds is out at once.
constexpr double kHopelessRatio = 1.3;
constexpr size_t kHopelessRounds = 3;
// Memory that differs by less is the same.
constexpr double kLeastMemoryGain = 0.02;

// Whatever a traced step shows of its plan, in any order.
size_t PlanHash(const proto::Run& run) {
  size_t hash = 0;
  for (const ActiveNode& node : ReadActivity(run).nodes) {
    hash += absl::HashOf(node.name, node.op, node.device, node.inputs.size());
    if (node.planned == nullptr) continue;
    for (const std::string& note : node.planned->notes())
      hash += absl::HashOf(node.name, note);
  }
  return hash;
}

// What the rounds so far say of the second.
TuneTrial::Outcome Judge(const Rounds& rounds, bool is_last_round) {
  if (rounds.size() == kHopelessRounds &&
      std::ranges::equal(rounds.first(), rounds.second(),
                         [](double best, double challenger) {
                           return challenger > kHopelessRatio * best;
                         }))
    return TuneTrial::WORSE;
  // A wrong win costs more than a wrong loss: it adds a needless setting.
  if (rounds.difference(is_last_round ? k95Percent : k99Percent).verdict() ==
      StepVerdict::kFaster)
    return TuneTrial::BEST_SO_FAR;
  const Difference difference = rounds.difference(k95Percent);
  if (difference.verdict() == StepVerdict::kSlower) return TuneTrial::WORSE;
  return difference.has_interval && difference.low > -kWorthwhileGain
             ? TuneTrial::NO_GAIN
             : TuneTrial::UNDECIDED;
}

class Search {
 public:
  Search(const proto::Options& start, const TuneSettings& settings, int cores,
         TrialRunner& runner)
      : start_(start), settings_(settings), cores_(cores), runner_(runner) {
    *result_.mutable_settings() = settings;
  }

  absl::StatusOr<proto::TuneResult> Run() && {
    RETURN_IF_ERROR(MeasureStart());
    const std::vector<Move> moves = ListMoves(best_->run(), settings_, cores_);
    ListUnreachable(moves);
    bool is_open = true;
    for (int pass = 0; pass < kMaxPasses && is_open; ++pass) {
      is_open = false;
      for (const Move& move : moves) {
        if (runner_.seconds() >= search_end_) {
          if (pass == 0)
            result_.add_notes(
                "The budget ended before every setting was tried.");
          is_open = false;
          break;
        }
        ASSIGN_OR_RETURN(const TuneTrial::Outcome outcome, Try(move, pass));
        is_open |= outcome == TuneTrial::BEST_SO_FAR ||
                   outcome == TuneTrial::UNDECIDED;
      }
    }
    best_.reset();
    if (result_.best() != 0) RETURN_IF_ERROR(Confirm());
    if (!Fits(best().memory_bytes())) {
      result_.add_notes(
          absl::StrCat("No trial fits in ",
                       FormatBytes(settings_.memory_limit_bytes()), "."));
    }
    return std::move(result_);
  }

 private:
  const TuneTrial& best() const { return result_.trials(result_.best()); }

  bool Fits(int64_t bytes) const {
    return settings_.memory_limit_bytes() == 0 ||
           bytes <= settings_.memory_limit_bytes();
  }

  // UNDECIDED if it is for the time to decide.
  TuneTrial::Outcome JudgeMemory(int64_t best, int64_t challenger) const {
    if (Fits(best) != Fits(challenger))
      return Fits(best) ? TuneTrial::WORSE : TuneTrial::BEST_SO_FAR;
    const bool wants_less =
        !Fits(best) || (settings_.goal() == TuneSettings::MEMORY &&
                        settings_.memory_limit_bytes() == 0);
    const double change =
        static_cast<double>(challenger) / std::max<int64_t>(best, 1) - 1;
    if (!wants_less || std::abs(change) < kLeastMemoryGain)
      return TuneTrial::UNDECIDED;
    return change < 0 ? TuneTrial::BEST_SO_FAR : TuneTrial::WORSE;
  }

  absl::Status MeasureStart() {
    runner_.ShowPhase("Measuring the start");
    const double begin = runner_.seconds();
    ASSIGN_OR_RETURN(best_, runner_.Open(start_, 0));
    const double opened = runner_.seconds();
    const double budget = settings_.budget_seconds();
    std::vector<double> times;
    do {
      ASSIGN_OR_RETURN(times.emplace_back(), best_->TakeTurn());
    } while (times.size() < 2 * Rounds::kMinRounds &&
             runner_.seconds() < opened + kRaceShare * budget);
    const double turn = (runner_.seconds() - opened) / times.size();
    // The winner's turns are no longer than the start's.
    search_end_ =
        budget - std::clamp(2 * (opened - begin + Rounds::kMinRounds * turn),
                            kConfirmationShare * budget, budget / 2);
    best_plan_ = PlanHash(best_->run());
    TuneTrial trial;
    *trial.mutable_options() = start_;
    trial.set_ms(Median(times));
    settled_.insert(KeyOf(trial));
    return Record(std::move(trial), best_.get());
  }

  // The fields that the engine does not act on.
  std::vector<proto::OptionOutcome> Ignored(const Move& move) {
    std::vector<proto::OptionOutcome> ignored;
    const auto options = WithChanges({}, move.changes);
    if (!options.ok()) return ignored;
    const auto report = runner_.Check(*options);
    if (!report.ok()) return ignored;
    std::ranges::copy_if(report->verdicts(), std::back_inserter(ignored),
                         [](const proto::OptionOutcome& option) {
                           return option.status() ==
                                  proto::OptionOutcome::NO_EFFECT;
                         });
    return ignored;
  }

  void ListUnreachable(const std::vector<Move>& moves) {
    for (const Move& move : moves) {
      for (proto::OptionOutcome& option : Ignored(move)) {
        if (unreachable_.insert(option.field()).second)
          *result_.add_unreachable() = std::move(option);
      }
    }
  }

  static std::string KeyOf(const TuneTrial& trial) {
    return absl::StrJoin(trial.changes(), "\n");
  }

  absl::StatusOr<TuneTrial> Propose(Move move) const {
    std::erase_if(move.changes, [this](const OptionChange& change) {
      return unreachable_.contains(change.path);
    });
    TuneTrial trial;
    ASSIGN_OR_RETURN(*trial.mutable_options(),
                     WithChanges(best().options(), move.changes));
    trial.set_batch_size(move.batch_size > 0 ? move.batch_size
                                             : best().batch_size());
    for (const OptionChange& change : ChangesBetween(start_, trial.options()))
      trial.add_changes(change.ToString());
    if (trial.batch_size() > 0)
      trial.add_changes(absl::StrCat("batch size ", trial.batch_size()));
    return trial;
  }

  // NO_GAIN also for a move that is not worth a trial.
  absl::StatusOr<TuneTrial::Outcome> Try(const Move& move, int pass) {
    ASSIGN_OR_RETURN(TuneTrial trial, Propose(move));
    if (!settled_.insert(KeyOf(trial)).second) return TuneTrial::NO_GAIN;
    runner_.ShowPhase(absl::StrCat("Trial ", result_.trials_size()));
    auto challenger = runner_.Open(trial.options(), trial.batch_size());
    absl::Status status = challenger.status();
    size_t plan = 0;
    if (status.ok()) {
      plan = PlanHash((*challenger)->run());
      if (move.acts_through_plan && plan == best_plan_)
        return TuneTrial::NO_GAIN;
      status = Race(**challenger, pass, trial);
    }
    RETURN_IF_ERROR(runner_.cancelled());
    if (!status.ok()) {
      trial.set_outcome(TuneTrial::REJECTED);
      trial.set_reason(status.message());
    }
    const TuneTrial::Outcome outcome = trial.outcome();
    if (outcome == TuneTrial::UNDECIDED) settled_.erase(KeyOf(trial));
    RETURN_IF_ERROR(
        Record(std::move(trial), status.ok() ? challenger->get() : nullptr));
    if (outcome == TuneTrial::BEST_SO_FAR) {
      best_ = *std::move(challenger);
      best_plan_ = plan;
      result_.set_best(result_.trials_size() - 1);
    }
    return outcome;
  }

  absl::Status Race(Candidate& challenger, int pass, TuneTrial& trial) {
    const double end = std::min(
        search_end_, runner_.seconds() +
                         (pass + 1) * kRaceShare * settings_.budget_seconds());
    const TuneTrial::Outcome by_memory =
        JudgeMemory(best().memory_bytes(), challenger.memory_bytes());
    Rounds rounds;
    TuneTrial::Outcome outcome = TuneTrial::UNDECIDED;
    for (bool is_last = false; !is_last && outcome == TuneTrial::UNDECIDED;) {
      RETURN_IF_ERROR(rounds.Play([&] { return best_->TakeTurn(); },
                                  [&] { return challenger.TakeTurn(); }));
      // Slow steps need more than their share of the time for any verdict.
      const double now = runner_.seconds();
      is_last = rounds.size() == kMaxRounds || now >= search_end_ ||
                (now >= end && rounds.size() >= Rounds::kMinRounds);
      if (by_memory != TuneTrial::UNDECIDED) {
        if (is_last || rounds.size() == Rounds::kMinRounds) outcome = by_memory;
      } else if (is_last || rounds.size() % kHopelessRounds == 0) {
        outcome = Judge(rounds, is_last);
      }
    }
    trial.set_outcome(outcome);
    trial.set_ms(best().ms() * (1 + rounds.difference().change));
    return absl::OkStatus();
  }

  // `candidate` is null for a rejected trial.
  absl::Status Record(TuneTrial trial, Candidate* candidate) {
    if (candidate != nullptr) {
      const int number = result_.trials_size();
      ASSIGN_OR_RETURN(
          const proto::RunSummary run,
          candidate->Store(number == 0 ? "tuning: start"
                                       : absl::StrCat("tuning: trial ", number),
                           nullptr));
      trial.set_run_id(run.run_id());
      trial.set_median_step_ms(run.median_step_ms());
      trial.set_memory_bytes(candidate->memory_bytes());
      result_.set_engine(run.engine());
    }
    runner_.ShowTrial(trial);
    *result_.add_trials() = std::move(trial);
    return absl::OkStatus();
  }

  // The best of many noisy races looks better than it is.
  absl::Status Confirm() {
    runner_.ShowPhase("Confirming the winner");
    ASSIGN_OR_RETURN(const auto start, runner_.Open(start_, 0));
    ASSIGN_OR_RETURN(const auto winner,
                     runner_.Open(best().options(), best().batch_size()));
    Rounds rounds;
    while (rounds.NeedsMore(runner_.seconds() < settings_.budget_seconds())) {
      RETURN_IF_ERROR(rounds.Play([&] { return start->TakeTurn(); },
                                  [&] { return winner->TakeTurn(); }));
    }
    const auto [first, second] = rounds.ToInterleavings();
    ASSIGN_OR_RETURN(*result_.mutable_confirmed_start(),
                     start->Store("tuning: start again", &first));
    ASSIGN_OR_RETURN(*result_.mutable_confirmed_winner(),
                     winner->Store("tuning: winner", &second));
    const TuneTrial::Outcome by_memory =
        JudgeMemory(start->memory_bytes(), winner->memory_bytes());
    if (by_memory == TuneTrial::UNDECIDED
            ? rounds.difference().verdict() != StepVerdict::kFaster
            : by_memory != TuneTrial::BEST_SO_FAR) {
      result_.add_notes(absl::StrCat(
          "Trial ", result_.best(),
          " won the search, but did not beat the start when both were "
          "measured afresh."));
      result_.set_best(0);
    }
    return absl::OkStatus();
  }

  const proto::Options& start_;
  const TuneSettings& settings_;
  const int cores_;
  TrialRunner& runner_;
  double search_end_ = 0;
  std::set<std::string> unreachable_;
  // The candidates that need no other trial.
  std::set<std::string> settled_;
  std::unique_ptr<Candidate> best_;
  size_t best_plan_ = 0;
  proto::TuneResult result_;
};

}  // namespace

absl::StatusOr<TuneSettings> CompleteTuneSettings(TuneSettings settings,
                                                  int cores) {
  const bool wants_throughput = settings.goal() == TuneSettings::THROUGHPUT;
  if (!TuneSettings::Goal_IsValid(settings.goal()))
    return InvalidArgument("there is no goal number ", settings.goal());
  if (!(settings.budget_seconds() >= 0 &&
        settings.budget_seconds() <= kMaxBudgetSeconds))
    return InvalidArgument("the budget must be at most ", kMaxBudgetSeconds,
                           " seconds, not ", settings.budget_seconds());
  if (settings.clients() < 0 || settings.clients() > kMaxClients)
    return InvalidArgument("there can be from 1 to ", kMaxClients,
                           " clients, not ", settings.clients());
  if (settings.memory_limit_bytes() < 0 || !(settings.tolerance() >= 0))
    return InvalidArgument(
        "neither the memory limit nor the tolerance can be negative");
  if (!wants_throughput &&
      (settings.clients() > 1 || !settings.batch_sizes().empty()))
    return InvalidArgument(
        "clients and batch sizes are only for the goal of throughput");
  if (settings.batch_sizes_size() > kMaxBatchSizes ||
      std::ranges::any_of(settings.batch_sizes(), [](int64_t size) {
        return size < 1 || size > kMaxBatchSize;
      }))
    return InvalidArgument("there can be up to ", kMaxBatchSizes,
                           " batch sizes, each from 1 to ", kMaxBatchSize);
  if (settings.budget_seconds() == 0)
    settings.set_budget_seconds(kDefaultBudgetSeconds);
  if (settings.clients() == 0)
    settings.set_clients(wants_throughput ? std::min(cores, kMaxClients) : 1);
  if (settings.tolerance() == 0)
    settings.set_tolerance(settings.lower_precision() ? 0.02 : 0.001);
  return settings;
}

absl::StatusOr<proto::TuneResult> Tune(const proto::Options& start,
                                       const TuneSettings& settings, int cores,
                                       TrialRunner& runner) {
  return Search(start, settings, cores, runner).Run();
}

}  // namespace stepscope
