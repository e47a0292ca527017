#include "runtime/executor/regions/repeat_counter.h"

#include <algorithm>

namespace stepscope {
namespace {

constexpr size_t kMaxKeys = 16;
// The bar goes from its first value to 8, 32, 128 and so on.
constexpr int64_t kSecondBar = 8;
constexpr int64_t kBackOff = 4;

}  // namespace

bool RepeatCounter::Count(uint64_t key, int64_t step) {
  auto seen = std::ranges::find(seen_, key, &Seen::key);
  if (seen == seen_.end()) {
    if (seen_.size() == kMaxKeys)
      seen_.erase(std::ranges::min_element(seen_, {}, &Seen::last_step));
    seen = seen_.insert(seen_.end(), {.key = key});
  }
  if (seen->last_step >= step) return false;
  seen->last_step = step;
  return ++seen->steps >= steps_needed_;
}

bool RepeatCounter::Take(uint64_t key) {
  const auto seen = std::ranges::find(seen_, key, &Seen::key);
  if (seen == seen_.end() || seen->steps < steps_needed_) return false;
  seen_.erase(seen);
  steps_needed_ = std::max(kSecondBar, steps_needed_ * kBackOff);
  return true;
}

}  // namespace stepscope
