// Counts the CPU time of the threads that serve calls, so that a run can tell
// whether other calls computed while it was timed. A call that only waits, as
// for a queue, takes nothing from the run.

#ifndef STEPSCOPE_RUNTIME_RUNNER_CONTENTION_WORKING_THREAD_H_
#define STEPSCOPE_RUNTIME_RUNNER_CONTENTION_WORKING_THREAD_H_

#include <ctime>

namespace stepscope {

// Counts the thread that makes it, and must end on that thread.
class WorkingThread {
 public:
  WorkingThread();
  WorkingThread(const WorkingThread&) = delete;
  WorkingThread& operator=(const WorkingThread&) = delete;
  ~WorkingThread();

  // Returns the CPU time that has been counted in this process, except that of
  // the call which this thread is serving. Thread-safe.
  static double SecondsOfOthers();

 private:
  double seconds() const;

  clockid_t clock_;
  double start_;
};

// Reads a clock of clock_gettime().
double ClockSeconds(clockid_t clock);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_CONTENTION_WORKING_THREAD_H_
