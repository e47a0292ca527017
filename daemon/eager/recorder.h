// Collects the traces of the eager operations that run during a window of time.

#ifndef STEPSCOPE_DAEMON_EAGER_RECORDER_H_
#define STEPSCOPE_DAEMON_EAGER_RECORDER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/cancellation.h"
#include "runtime/trace/step_joiner.h"

namespace stepscope {

// Thread-safe.
class EagerRecorder {
 public:
  // A recording ends early when it has this many.
  static constexpr int64_t kMaxEvents = 500'000;
  static constexpr double kMaxSeconds = 3600;

  // Returns when the window has passed, with a run whose one step is the
  // window. It is still to be stored. One at a time.
  absl::StatusOr<proto::Run> Record(double seconds,
                                    const Cancellation& cancellation);

  bool is_recording() const { return is_recording_; }
  // Takes the trace of one operation.
  void Add(const proto::Trace& trace);

 private:
  std::atomic<bool> is_recording_ = false;
  std::mutex mutex_;
  proto::Trace trace_;
  // Fills `trace_`, from the first operation of a recording on.
  std::optional<StepJoiner> joiner_;
  int64_t operations_ = 0;
  std::atomic<int64_t> events_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_RECORDER_H_
