#include "daemon/experiments/timed_candidate.h"

#include <algorithm>

#include "absl/synchronization/blocking_counter.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/runner/contention/contention.h"

namespace stepscope {
namespace {

// Short, so that both sessions meet the same spell of noise.
constexpr double kTurnMs = 4;
constexpr double kTurnWithClientsMs = 30;
// A slower step hardly feels the caches that the other session left.
constexpr double kSlowStepMs = 20;
// Outlasts the spinning of the other session's threads.
constexpr double kSettlingMs = 0.5;
// The second step may be planned anew, and the scheduler learns from the three
// after that.
constexpr int kWarmupSteps = 4;
constexpr double kMaxTracingMs = 200;
constexpr size_t kMaxKeptStepsOfTurn = 20;

// Two candidates live at once, so each gets half of what the daemon's limit
// leaves. Their own allocators cannot make idle models give way later on.
int64_t ClaimMemory(const RunContext& context) {
  context.models.DropIdle();
  const Allocator& allocator = *context.host.allocator;
  return (allocator.bytes_limit() - allocator.bytes_in_use()) / 2;
}

}  // namespace

TimedCandidate::TimedCandidate(const Workload& workload,
                               const ExperimentContext& context)
    : workload_(workload),
      context_(context),
      allocator_(ClaimMemory(context.run)) {}

absl::StatusOr<std::unique_ptr<TimedCandidate>> TimedCandidate::Open(
    Workload& workload, const Settings& settings, const Setup& setup,
    const ExperimentContext& context) {
  std::unique_ptr<TimedCandidate> self(new TimedCandidate(workload, context));
  Progress silent;
  ASSIGN_OR_RETURN(self->started_, workload.Start(settings, self->allocator_,
                                                  setup.batch_size, silent));
  proto::Run& run = self->started_.run;
  if (workload.is_ours()) *run.mutable_machine() = context.machine;
  RETURN_IF_ERROR(ChooseDevices(self->started_, silent));
  ASSIGN_OR_RETURN(const auto warmup, self->TimeSteps(0, kWarmupSteps));
  self->step_ms_ = std::ranges::min(warmup);
  if (setup.clients > 0) {
    ASSIGN_OR_RETURN(self->clients_,
                     ThreadPool::Create("client", setup.clients));
    run.add_notes(absl::StrCat(
        "The timed steps were those of ", setup.clients,
        " clients at once. Its rounds give the time of one example."));
  }
  RETURN_IF_ERROR(self->MeasureMemoryAndTrace(setup.traced_steps));
  if (workload.is_ours()) self->meter_.emplace();
  return self;
}

absl::Status TimedCandidate::MeasureMemoryAndTrace(int traced_steps) {
  proto::Run& run = started_.run;
  allocator_.ReleaseSpareBlocks();
  RETURN_IF_ERROR(TakeTurn().status());
  run.clear_step_ms();
  if (workload_.is_ours()) {
    memory_bytes_ =
        workload_.info().constant_bytes() + allocator_.peak_bytes_in_use();
  }

  const StepCounts counts = {.traced = static_cast<int>(std::clamp<double>(
                                 kMaxTracingMs / step_ms_, 1, traced_steps))};
  if (run.settings().gpu_devices() > 0)
    RETURN_IF_ERROR(CountGpuWork(started_).status());
  Progress silent;
  RETURN_IF_ERROR(MeasureSteps(counts, started_, silent));
  // Of a GPU and of a server, the trace is all that is known.
  if (const Activity activity = ReadActivity(run); !activity.steps.empty()) {
    for (const AllocatorUse& use : TraceMemory(activity, activity.steps[0])) {
      if (!workload_.is_ours() || use.name != allocator_.name())
        memory_bytes_ += use.peak.bytes;
    }
  }
  workload_.Complete(run);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> TimedCandidate::TimeSteps(
    double milliseconds, int least) {
  std::vector<double> times;
  const Stopwatch turn;
  while (std::ssize(times) < least || turn.milliseconds() < milliseconds) {
    ASSIGN_OR_RETURN(times.emplace_back(), started_.TimeUntracedStep());
  }
  return times;
}

void TimedCandidate::Keep(absl::Span<const double> step_ms) {
  const size_t stride = 1 + step_ms.size() / kMaxKeptStepsOfTurn;
  for (size_t i = 0; i < step_ms.size(); i += stride)
    started_.run.add_step_ms(step_ms[i]);
}

absl::StatusOr<double> TimedCandidate::TakeTurn() {
  if (clients_ != nullptr) return TakeTurnWithClients();
  if (step_ms_ < kSlowStepMs)
    RETURN_IF_ERROR(TimeSteps(kSettlingMs, 1).status());
  ASSIGN_OR_RETURN(const std::vector<double> times, TimeSteps(kTurnMs, 1));
  Keep(times);
  return Median(times);
}

absl::StatusOr<double> TimedCandidate::TakeTurnWithClients() {
  std::vector<absl::StatusOr<std::vector<double>>> clients(
      clients_->num_threads());
  absl::BlockingCounter running(clients_->num_threads());
  const Stopwatch turn;
  for (auto& times : clients) {
    clients_->Schedule([&] {
      times = TimeSteps(kTurnWithClientsMs, 2);
      running.DecrementCount();
    });
  }
  running.Wait();
  const double milliseconds = turn.milliseconds();
  std::vector<double> steps;
  for (const auto& times : clients) {
    RETURN_IF_ERROR(times.status());
    steps.insert(steps.end(), times->begin(), times->end());
  }
  Keep(steps);
  return milliseconds / static_cast<double>(steps.size() * batch_size());
}

absl::StatusOr<proto::RunSummary> TimedCandidate::Store(
    std::string_view name, const proto::Interleaving* interleaving) {
  proto::Run& run = started_.run;
  if (meter_) ReportContention(*meter_, run);
  workload_.Complete(run);
  run.mutable_summary()->set_name(name);
  if (interleaving != nullptr)
    *run.mutable_summary()->mutable_interleaving() = *interleaving;
  RETURN_IF_ERROR(context_.record(run));
  return run.summary();
}

}  // namespace stepscope
