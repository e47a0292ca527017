// Lets a traced step see the work of its session's input pipelines, on
// whichever threads they run.

#ifndef STEPSCOPE_RUNTIME_OPS_STAGE_LOG_H_
#define STEPSCOPE_RUNTIME_OPS_STAGE_LOG_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace stepscope {

// A stage of one pass over a dataset.
struct Stage {
  // Returns the stages from the iterator to this one, as in
  // "Iterator::Prefetch::Map".
  std::string Path() const;

  // The stage that reads this one, or null if the iterator does.
  std::shared_ptr<const Stage> reader;
  // This has static storage.
  std::string_view name;
};

// A stage was asked for an element. Times are on the steady clock.
struct StageCall {
  std::shared_ptr<const Stage> stage;
  std::thread::id thread;
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
};

// Thread-safe.
class StageLog {
 public:
  // A pipeline of tiny elements would otherwise fill the memory.
  static constexpr size_t kMaxCalls = 200'000;

  // While a Recording lives, each call that ends is appended to `calls`.
  class Recording {
   public:
    Recording(StageLog& log, std::vector<StageCall>& calls);
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

   private:
    StageLog& log_;
    std::vector<StageCall>& calls_;
  };

  bool is_recording() const {
    return is_recording_.load(std::memory_order_relaxed);
  }
  void Add(const StageCall& call);

 private:
  std::atomic<bool> is_recording_ = false;
  std::mutex mutex_;
  std::vector<std::vector<StageCall>*> recordings_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_STAGE_LOG_H_
