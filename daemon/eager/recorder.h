// Collects the traces of the eager operations that run during a window of time.

#ifndef STEPSCOPE_DAEMON_EAGER_RECORDER_H_
#define STEPSCOPE_DAEMON_EAGER_RECORDER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/cancellation.h"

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
  // Of one operation.
  void Add(tensorflow::StepStats stats);

 private:
  std::atomic<bool> is_recording_ = false;
  std::mutex mutex_;
  std::map<std::string, tensorflow::DeviceStepStats> devices_;
  int64_t operations_ = 0;
  std::atomic<int64_t> events_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_RECORDER_H_
