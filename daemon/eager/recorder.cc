#include "daemon/eager/recorder.h"

#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kInterval(10);

}  // namespace

absl::StatusOr<proto::Run> EagerRecorder::Record(
    double seconds, const Cancellation& cancellation) {
  if (!(seconds > 0 && seconds <= kMaxSeconds))
    return InvalidArgument("a recording lasts more than 0 and at most ",
                           kMaxSeconds, " seconds, not ", seconds);
  if (is_recording_.exchange(true))
    return FailedPrecondition("another recording is under way");
  const Clock::time_point start = Clock::now();
  std::chrono::duration<double> elapsed(0);
  while (elapsed.count() < seconds && events_ < kMaxEvents &&
         !cancellation.cancelled()) {
    std::this_thread::sleep_for(kInterval);
    elapsed = Clock::now() - start;
  }

  std::unique_lock lock(mutex_);
  if (joiner_) joiner_->Finish();
  joiner_.reset();
  proto::Trace trace = std::exchange(trace_, {});
  const int64_t operations = std::exchange(operations_, 0);
  const bool is_full = events_.exchange(0) >= kMaxEvents;
  is_recording_ = false;
  lock.unlock();
  RETURN_IF_ERROR(cancellation.status());
  if (trace.steps().empty())
    return FailedPrecondition(
        "no eager operation ended in those ", seconds,
        " seconds; connect a program with "
        "tf.config.experimental_connect_to_host, and run it inside "
        "tf.device('/job:worker')");

  proto::Run run;
  run.mutable_summary()->set_model_name("Eager program");
  run.mutable_summary()->set_engine("stepscope");
  run.add_notes(absl::StrFormat(
      "This is a window of %.2f s, in which %d eager operations ran. Between "
      "them the daemon was waiting for its client.",
      elapsed.count(), operations));
  if (is_full)
    run.add_notes(absl::StrCat("It ended early, at ", kMaxEvents, " events."));
  run.add_traced_steps()->set_step_ms(1000 * elapsed.count());
  *run.mutable_trace() = std::move(trace);
  return run;
}

void EagerRecorder::Add(const proto::Trace& trace) {
  const std::lock_guard lock(mutex_);
  if (!is_recording_ || events_ >= kMaxEvents) return;
  ++operations_;
  for (const proto::TraceStep& step : trace.steps()) {
    if (CountSpans(step) == 0) continue;
    if (!joiner_) joiner_.emplace(trace_);
    joiner_->Add(trace, step);
    events_ += CountSpans(step);
  }
}

}  // namespace stepscope
