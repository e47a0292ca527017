// A thread that acts once a stream has reached an event, so that no thread of a
// step has to wait for it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_EVENT_POLLER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_EVENT_POLLER_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/devices/accelerator.h"

namespace stepscope {

// Thread-safe. Destroying it waits for the events that it still has.
class EventPoller {
 public:
  using Action = std::function<void(absl::Status)>;

  // How long the thread sleeps between checks: one delay applies while a step
  // waits for an event, and the other while no step does.
  struct Delays {
    std::chrono::microseconds active{10};
    std::chrono::milliseconds inactive{1};
  };

  explicit EventPoller(Delays delays) : delays_(delays) {}
  ~EventPoller();

  void Then(std::shared_ptr<StreamEvent> event, bool is_awaited, Action action);

 private:
  struct Pending {
    std::shared_ptr<StreamEvent> event;
    bool is_awaited;
    Action action;
  };

  void Poll();

  const Delays delays_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Pending> added_;
  bool has_awaited_ = false;
  bool is_idle_ = false;
  bool stopping_ = false;
  // The first event starts the thread.
  std::thread thread_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_EVENT_POLLER_H_
