#include "daemon/experiments/tuning.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "runtime/core/status_macros.h"
#include "runtime/runner/compare_outputs.h"
#include "runtime/runner/rebatch.h"

namespace stepscope {
namespace {

using OnTrial = std::function<void(const proto::TuneTrial&)>;

class ModelTrialRunner final : public TrialRunner {
 public:
  ModelTrialRunner(const proto::TuneSettings& settings,
                   const ExperimentContext& context, const OnTrial& on_trial)
      : settings_(settings), context_(context), on_trial_(on_trial) {}

  // Runs the start's first step twice, to learn which outputs can be checked.
  absl::Status Load(const RunSpec& start) {
    Progress progress(context_.run.on_progress, 0);
    ASSIGN_OR_RETURN(workload_, LoadWorkload(start, context_.run, progress));
    const auto first_step = [&] {
      return workload_->Start(start.settings, *context_.run.host.allocator,
                              /*batch_size=*/0, progress);
    };
    {
      ASSIGN_OR_RETURN(StartedRun once, first_step());
      expected_ = std::move(once.outputs);
    }
    ASSIGN_OR_RETURN(const StartedRun again, first_step());
    own_batch_size_ = again.batch_size;
    for (int i = 0; i < std::ssize(expected_); ++i) {
      if (CompareOutput(again.outputs[i], expected_[i], settings_.tolerance())
              .fault.empty())
        continue;
      expected_[i].Reset();
      notes_.push_back(absl::StrCat(
          "'", again.run.outputs(i).name(),
          "' differs between two runs of the start, so it was not checked."));
    }
    if (expected_.empty())
      notes_.emplace_back("The step fetches nothing, so nothing was checked.");
    return absl::OkStatus();
  }

  const std::vector<std::string>& notes() const { return notes_; }

  absl::StatusOr<std::unique_ptr<Candidate>> Open(const proto::Options& options,
                                                  int64_t batch_size) override {
    ASSIGN_OR_RETURN(const Settings resolved,
                     ResolveSettings(options, OptionsFrom::kModelRun));
    const bool has_clients =
        settings_.goal() == proto::TuneSettings::THROUGHPUT;
    ASSIGN_OR_RETURN(
        std::unique_ptr<TimedCandidate> candidate,
        TimedCandidate::Open(
            *workload_, resolved,
            {batch_size, has_clients ? settings_.clients() : 0}, context_));
    for (int i = 0; i < std::ssize(expected_); ++i)
      RETURN_IF_ERROR(CheckOutput(*candidate, i));
    return candidate;
  }

  absl::StatusOr<proto::OptionsReport> Check(
      const proto::Options& options) override {
    ASSIGN_OR_RETURN(const Settings resolved,
                     ResolveSettings(options, OptionsFrom::kModelRun));
    return workload_->Check(resolved);
  }

  double seconds() override { return clock_.milliseconds() / 1e3; }
  absl::Status cancelled() override {
    return context_.run.cancellation.status();
  }

  void ShowPhase(std::string_view phase) override {
    const int budget = static_cast<int>(settings_.budget_seconds());
    context_.run.on_progress(
        {.phase = std::string(phase),
         .steps_done = std::min(static_cast<int>(seconds()), budget),
         .steps_total = budget});
  }

  void ShowTrial(const proto::TuneTrial& trial) override { on_trial_(trial); }

 private:
  absl::Status CheckOutput(const TimedCandidate& candidate, int index) const {
    const Tensor& got = candidate.outputs()[index];
    Tensor want = expected_[index];
    if (!want.has_value()) return absl::OkStatus();
    if (want.shape().rank() > 0 && want.shape()[0] == own_batch_size_ &&
        want.shape() != got.shape()) {
      ASSIGN_OR_RETURN(want, Rebatch(want, candidate.batch_size(),
                                     *context_.run.host.allocator));
    }
    const std::string fault =
        CompareOutput(got, want, settings_.tolerance()).fault;
    if (fault.empty()) return absl::OkStatus();
    return FailedPrecondition(
        "the output '", candidate.run().outputs(index).name(), "' ", fault);
  }

  const Stopwatch clock_;
  const proto::TuneSettings& settings_;
  const ExperimentContext& context_;
  const OnTrial& on_trial_;
  std::unique_ptr<Workload> workload_;
  // Without a value where it cannot be checked.
  std::vector<Tensor> expected_;
  int64_t own_batch_size_ = 1;
  std::vector<std::string> notes_;
};

}  // namespace

absl::StatusOr<proto::TuneResult> TuneModel(const RunSpec& start,
                                            const proto::TuneSettings& settings,
                                            const ExperimentContext& context,
                                            const OnTrial& on_trial) {
  const int cores = context.machine.cores();
  ASSIGN_OR_RETURN(const proto::TuneSettings complete,
                   CompleteTuneSettings(settings, cores));
  ExperimentContext search = context;
  search.record = [&context,
                   id = absl::ToUnixMicros(absl::Now())](proto::Run& run) {
    run.mutable_summary()->set_search_id(id);
    return context.record(run);
  };
  ModelTrialRunner runner(complete, search, on_trial);
  const absl::Status loaded = runner.Load(start);
  absl::StatusOr<proto::TuneResult> result =
      loaded.ok() ? Tune(start.settings.options, complete, cores, runner)
                  : loaded;
  RETURN_IF_ERROR(context.run.cancellation.status());
  RETURN_IF_ERROR(result.status());
  for (const std::string& note : runner.notes()) result->add_notes(note);
  return result;
}

}  // namespace stepscope
