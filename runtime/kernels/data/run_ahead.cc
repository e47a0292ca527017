#include "runtime/kernels/data/run_ahead.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <utility>

#include "runtime/core/machine.h"
#include "runtime/core/memory_charge.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/ops/background_work.h"

namespace stepscope {
namespace {

constexpr int64_t kAutotunedElements = 64;
constexpr int64_t kAutotunedBytes = 64 << 20;
// An element is cheap below the first, and a reader in a hurry if it comes back
// within the second.
constexpr int64_t kCheapNanos = 20'000;
constexpr int64_t kHurriedNanos = 50'000;
constexpr std::chrono::milliseconds kCancellationInterval(10);

int64_t BytesOf(const NextElement& next) {
  if (!next.ok() || !*next) return 0;
  int64_t bytes = 0;
  for (const Tensor& tensor : **next) {
    bytes += tensor.num_bytes();
    if (tensor.dtype() == DType::kString)
      bytes += TextBytes(tensor.values<std::string>());
  }
  return bytes;
}

int64_t Cores() {
  static const int64_t cores = UsableCores();
  return cores;
}

}  // namespace

class RunAhead::Buffer : public std::enable_shared_from_this<Buffer> {
 public:
  Buffer(Cursor input, Options options)
      : input_(std::move(input)),
        options_(std::move(options)),
        threads_(options_.threads == kAutotune ? Cores() : options_.threads),
        pace_(options_.pace != nullptr ? options_.pace
                                       : std::make_shared<Pace>(0)) {}

  void Cancel() { stop_.Cancel(absl::CancelledError("the iterator is gone")); }

  void Start(const ElementRequest& request) {
    const std::lock_guard lock(mutex_);
    if (!IsCheap()) AddWorkers(request);
  }

  NextElement Next(const ElementRequest& request) {
    const bool works_alone =
        IsCheap() && NowNanos() - last_answer_nanos_ < kHurriedNanos;
    NextElement next = Take(request, works_alone);
    last_answer_nanos_ = NowNanos();
    return next;
  }

  void Keep(Bookmark& bookmark) {
    const StepResources& resources = bookmark.request().resources;
    // While the input is held, no worker begins another element.
    std::unique_lock turn(input_mutex_, std::defer_lock);
    while (bookmark.ok() && !turn.try_lock_for(kCancellationInterval))
      bookmark.Fail(resources.cancellation.status());
    std::unique_lock lock(mutex_);
    const auto is_made = [](const Slot& slot) {
      return slot.value.has_value();
    };
    while (bookmark.ok() && !std::ranges::all_of(slots_, is_made)) {
      changed_.wait_for(lock, kCancellationInterval);
      bookmark.Fail(resources.cancellation.status());
    }
    bookmark.Keep(slots_, input_);
    if (!bookmark.is_restoring() || !bookmark.ok()) return;
    for (Slot& slot : slots_) {
      slot.bytes = BytesOf(*slot.value);
      Count(*slot.value, slot.bytes);
    }
  }

 private:
  struct Slot {
    void Keep(Bookmark& bookmark) {
      bookmark.Keep(value ? *value : value.emplace());
    }

    // Empty while the element is being made.
    std::optional<NextElement> value;
    int64_t bytes = 0;
    // The buffer's own memory, which the tensors' allocator does not see.
    MemoryCharge charge;
  };

  // The pace is 0 until an element has been timed.
  bool IsCheap() const {
    const int64_t nanos = pace_->load(std::memory_order_relaxed);
    return nanos > 0 && nanos < kCheapNanos;
  }

  void Time(int64_t start_nanos) {
    const int64_t nanos = NowNanos() - start_nanos + 1;
    const int64_t before = pace_->load(std::memory_order_relaxed);
    pace_->store(before == 0 ? nanos : before + (nanos - before) / 8,
                 std::memory_order_relaxed);
  }

  // This and the next three need the mutex.
  void Count(const NextElement& made, int64_t bytes) {
    errors_ += made.ok() ? 0 : 1;
    has_ended_ |= made.ok() && !*made;
    bytes_ += bytes;
  }

  // Returns how many more elements may be begun.
  int64_t Room(const Allocator& allocator) const {
    if (has_ended_ || errors_ > 0 || stop_.cancelled()) return 0;
    const int64_t size = std::ssize(slots_);
    if (size > 0 && allocator.bytes_in_use() > allocator.bytes_limit() / 2)
      return 0;
    if (options_.capacity != kAutotune) return options_.capacity - size;
    return std::max(threads_ + 1 - size,
                    bytes_ < kAutotunedBytes ? kAutotunedElements - size : 0);
  }

  void AddWorkers(const ElementRequest& request) {
    BackgroundWork* background = request.pipeline->background.get();
    if (background == nullptr || workers_ == threads_) return;
    const int64_t room = Room(request.resources.allocator);
    // A well-filled buffer waits, so that one wake-up makes many elements.
    if (std::ssize(slots_) >= room + threads_) return;
    for (int64_t wanted = std::min(room, threads_ - workers_); wanted > 0;
         --wanted) {
      const auto self = shared_from_this();
      if (!background->Start(
              {self, &stop_},
              [this, pipeline = request.pipeline,
               stage = request.stage](const StepResources& resources) {
                while (FillSlot({resources, pipeline, stage})) {
                }
              }))
        return;
      ++workers_;
    }
  }

  std::list<Slot>::iterator FindReady() {
    for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
      const bool is_end = slot->value && slot->value->ok() && !**slot->value;
      if (slot->value && (!is_end || slot == slots_.begin())) return slot;
      if (options_.keeps_order) break;
    }
    return slots_.end();
  }

  NextElement Finish(NextElement next, const ElementRequest& request) const {
    if (options_.transform == nullptr || !next.ok() || !*next) return next;
    return options_.transform(**std::move(next), request);
  }

  // Makes one element. Without room for it, the worker retires and this returns
  // false.
  bool FillSlot(const ElementRequest& request) {
    std::unique_lock turn(input_mutex_);
    std::unique_lock lock(mutex_);
    if (Room(request.resources.allocator) <= 0) {
      if (--workers_ == 0) changed_.notify_one();
      return false;
    }
    Slot& slot = slots_.emplace_back();
    lock.unlock();
    const int64_t start = NowNanos();
    NextElement next = input_(request);
    turn.unlock();
    next = Finish(std::move(next), request);
    Time(start);
    slot.bytes = BytesOf(next);
    if (next.ok() && *next) {
      const size_t own_bytes =
          sizeof slot + (*next)->capacity() * sizeof(Tensor);
      if (absl::Status status =
              slot.charge.Resize(request.resources.allocator, own_bytes);
          !status.ok())
        next = std::move(status);
    }
    lock.lock();
    Count(next, slot.bytes);
    slot.value = std::move(next);
    lock.unlock();
    changed_.notify_one();
    return true;
  }

  NextElement Take(const ElementRequest& request, bool works_alone) {
    std::unique_lock lock(mutex_);
    auto ready = FindReady();
    for (; ready == slots_.end(); ready = FindReady()) {
      if (!works_alone) AddWorkers(request);
      if (slots_.empty() && has_ended_) return std::nullopt;
      if (slots_.empty() && workers_ == 0) {
        lock.unlock();
        const int64_t start = NowNanos();
        NextElement next = Finish(input_(request), request);
        Time(start);
        return next;
      }
      RETURN_IF_ERROR(request.resources.cancellation.status());
      changed_.wait_for(lock, kCancellationInterval);
    }
    // The end stays in the buffer, in front of whatever was begun after it.
    if (ready->value->ok() && !**ready->value) return std::nullopt;
    NextElement next = *std::move(ready->value);
    errors_ -= next.ok() ? 0 : 1;
    bytes_ -= ready->bytes;
    slots_.erase(ready);
    if (!works_alone) AddWorkers(request);
    return next;
  }

  // The worker that holds `input_mutex_` calls the input. The reader does so
  // only while there is no worker.
  std::timed_mutex input_mutex_;
  Cursor input_;
  const Options options_;
  const int64_t threads_;
  const std::shared_ptr<Pace> pace_;
  Cancellation stop_;
  int64_t last_answer_nanos_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Slot> slots_;
  int64_t bytes_ = 0;
  int64_t workers_ = 0;
  // An input may fail for ever, so nothing is begun while an error is unread.
  int errors_ = 0;
  bool has_ended_ = false;
};

RunAhead::RunAhead(Cursor input, Options options)
    : buffer_(std::make_shared<Buffer>(std::move(input), std::move(options))) {}

RunAhead::~RunAhead() { buffer_->Cancel(); }

void RunAhead::Keep(Bookmark& bookmark) { buffer_->Keep(bookmark); }

void RunAhead::Start(const ElementRequest& request) const {
  buffer_->Start(request);
}

NextElement RunAhead::Next(const ElementRequest& request) {
  return buffer_->Next(request);
}

}  // namespace stepscope
