// Notices when a session's steps can never end, because all their remaining
// kernels are waiting, as for an empty queue. That can be known only for a
// session whose queues no other client can reach.

#ifndef STEPSCOPE_RUNTIME_OPS_DEADLOCK_DETECTOR_H_
#define STEPSCOPE_RUNTIME_OPS_DEADLOCK_DETECTOR_H_

#include <functional>
#include <list>
#include <mutex>

namespace stepscope {

// Thread-safe. The detector counts work in progress: each thread that is
// running a step or has been woken to run one, and each asynchronous kernel
// that will finish without help. Code that hands work to a different thread
// must call BeginWork for the new work before it calls EndWork for its own.
// Otherwise the count could touch zero, which would look like a deadlock.
class DeadlockDetector {
 public:
  // Makes a kernel's wait fail. It may be called just after the wait has ended.
  using GiveUp = std::function<void()>;
  using Wait = std::list<GiveUp>::iterator;

  void BeginWork();
  // If no work remains, this calls the oldest wait's GiveUp on the calling
  // thread, so the caller must hold no lock.
  void EndWork();

  // Between BeginWait and EndWait, an asynchronous kernel does not count as
  // work, because only another kernel can end its wait.
  Wait BeginWait(GiveUp give_up);
  void EndWait(Wait wait);

 private:
  std::mutex mutex_;
  int work_ = 0;
  std::list<GiveUp> waits_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_DEADLOCK_DETECTOR_H_
