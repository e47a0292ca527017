#include "runtime/runner/contention/working_thread.h"

#include <pthread.h>

#include <mutex>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/time/time.h"

namespace stepscope {
namespace {

struct ThreadRegistry {
  std::mutex mutex;
  std::vector<const WorkingThread*> working;
  double finished_seconds = 0;
};

ThreadRegistry& Registry() {
  static absl::NoDestructor<ThreadRegistry> registry;
  return *registry;
}

clockid_t ClockOfThisThread() {
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

}  // namespace

double ClockSeconds(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(time));
}

WorkingThread::WorkingThread()
    : clock_(ClockOfThisThread()), start_(ClockSeconds(clock_)) {
  ThreadRegistry& registry = Registry();
  const std::lock_guard lock(registry.mutex);
  registry.working.push_back(this);
}

WorkingThread::~WorkingThread() {
  const double used = seconds();
  ThreadRegistry& registry = Registry();
  const std::lock_guard lock(registry.mutex);
  registry.finished_seconds += used;
  std::erase(registry.working, this);
}

double WorkingThread::seconds() const { return ClockSeconds(clock_) - start_; }

double WorkingThread::SecondsOfOthers() {
  const clockid_t own = ClockOfThisThread();
  ThreadRegistry& registry = Registry();
  const std::lock_guard lock(registry.mutex);
  double seconds = registry.finished_seconds;
  for (const WorkingThread* thread : registry.working) {
    if (thread->clock_ != own) seconds += thread->seconds();
  }
  return seconds;
}

}  // namespace stepscope
