// Work stealing: each shard has its own list of tasks, and a shard that has
// finished takes tasks from the ends of the other lists. A thread thus keeps to
// the data in its own cache, and a slow or busy core holds nobody up for long.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_TASK_LISTS_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_TASK_LISTS_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "runtime/core/allocator.h"

namespace stepscope {

inline constexpr int kMaxShards = 256;

class TaskLists {
 public:
  // `length(shard)` is below 2^31.
  template <typename Length>
  TaskLists(int shards, const Length& length) : shards_(shards) {
    for (int shard = 0; shard < shards; ++shard)
      lists_[shard].left = {0, static_cast<int32_t>(length(shard))};
  }

  // Calls `run(list, task)` until none is left.
  template <typename Run>
  void Work(int shard, const Run& run) {
    for (int i = 0; i < shards_; ++i) {
      const int list = (shard + i) % shards_;
      const std::atomic_ref<Left> shared(lists_[list].left);
      for (Left left = shared.load(std::memory_order_relaxed);
           left.begin < left.end;) {
        const Left rest = i == 0 ? Left{left.begin + 1, left.end}
                                 : Left{left.begin, left.end - 1};
        if (!shared.compare_exchange_weak(left, rest,
                                          std::memory_order_relaxed))
          continue;
        run(list, i == 0 ? left.begin : rest.end);
        left = rest;
      }
    }
  }

 private:
  struct alignas(int64_t) Left {
    int32_t begin;
    int32_t end;
  };
  struct alignas(kAlignment) List {
    Left left;
  };

  const int shards_;
  std::array<List, kMaxShards> lists_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_TASK_LISTS_H_
