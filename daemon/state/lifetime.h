// How long the daemon has been up and idle, and whether it is to stop.

#ifndef STEPSCOPE_DAEMON_STATE_LIFETIME_H_
#define STEPSCOPE_DAEMON_STATE_LIFETIME_H_

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

#include "daemon/transport/file_descriptor.h"
#include "runtime/core/cancellation.h"

namespace stepscope {

// Thread-safe.
class Lifetime {
 public:
  using Clock = std::chrono::steady_clock;

  Lifetime();

  void MarkUsed() { last_used_ = Clock::now(); }
  Clock::duration idle_time() const { return Clock::now() - last_used_.load(); }
  Clock::duration uptime() const { return Clock::now() - started_; }

  // `why` is for the log. Only the first call counts.
  void RequestStop(std::string_view why);
  bool stopping() const { return stop_.cancelled(); }
  std::string stop_reason() const {
    return std::string(stop_.status().message());
  }

  // Becomes readable when a stop is requested.
  int stop_descriptor() const { return stop_event_.get(); }

 private:
  const Clock::time_point started_ = Clock::now();
  std::atomic<Clock::time_point> last_used_ = started_;
  Cancellation stop_;
  FileDescriptor stop_event_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_STATE_LIFETIME_H_
