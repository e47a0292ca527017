#include "runtime/devices/simulated/late_queue.h"

#include <atomic>
#include <chrono>
#include <random>
#include <utility>

namespace stepscope {

bool LateQueue::Point::IsReached() const {
  const std::lock_guard lock(mutex_);
  return nanos_ != 0;
}

void LateQueue::Point::Wait() const {
  std::unique_lock lock(mutex_);
  reached_.wait(lock, [this] { return nanos_ != 0; });
}

int64_t LateQueue::Now() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

LateQueue::~LateQueue() {
  Add([this] { stopping_ = true; });
  thread_.join();
}

void LateQueue::Add(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

std::shared_ptr<const LateQueue::Point> LateQueue::Mark() {
  auto point = std::make_shared<Point>();
  Add([point] {
    const std::lock_guard lock(point->mutex_);
    point->nanos_ = Now();
    point->reached_.notify_all();
  });
  return point;
}

void LateQueue::Serve() {
  constexpr int kLongestDelayMicros = 200;
  static std::atomic<uint32_t> queues = 0;
  std::minstd_rand random(++queues);
  while (!stopping_) {
    std::unique_lock lock(mutex_);
    const bool was_idle = tasks_.empty();
    wake_.wait(lock, [this] { return !tasks_.empty(); });
    const std::deque<std::function<void()>> tasks = std::exchange(tasks_, {});
    lock.unlock();
    if (was_idle)
      std::this_thread::sleep_for(
          std::chrono::microseconds(random() % kLongestDelayMicros));
    for (const auto& task : tasks) task();
  }
}

}  // namespace stepscope
