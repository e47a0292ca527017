// Cancels a step whose client has cancelled, timed out or gone away.
//
// gRPC's synchronous server runs a step on the thread that received it, which
// is the fastest way, but it tells of cancellation only when asked. So one
// thread asks, for all calls. A short call costs it nothing.

#ifndef STEPSCOPE_DAEMON_STATE_CALL_WATCHER_H_
#define STEPSCOPE_DAEMON_STATE_CALL_WATCHER_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "runtime/core/cancellation.h"
#include "runtime/runner/contention/working_thread.h"

namespace stepscope {

// Thread-safe.
class CallWatcher {
 public:
  // The watcher watches a call for as long as this object lives.
  class Call {
   public:
    // `is_abandoned` is called on another thread.
    Call(CallWatcher& watcher, std::function<bool()> is_abandoned);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    Cancellation& cancellation() { return cancellation_; }

   private:
    friend class CallWatcher;

    CallWatcher& watcher_;
    std::function<bool()> is_abandoned_;
    Cancellation cancellation_;
    const WorkingThread thread_;
  };

  CallWatcher()
      : thread_([this](const std::stop_token& stop) { Watch(stop); }) {}

  // Cancels the calls in flight, and all later calls.
  void CancelAll(const absl::Status& reason);

 private:
  void Watch(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<Call*> calls_;
  // Whether a call began since the thread last looked.
  bool saw_call_ = false;
  bool asleep_ = false;
  absl::Status closed_;
  // The thread comes last, so that it ends before what it uses is destroyed.
  std::jthread thread_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_STATE_CALL_WATCHER_H_
