// Keeps the models that were opened last, so that describing, running and
// tuning a model parse it only once.
//
// Each use first checks the model against its files, so a model is never stale.
// Nothing else is kept: each run works out again which files the model may
// read, and restores its checkpoint again.

#ifndef STEPSCOPE_RUNTIME_RUNNER_MODEL_CACHE_H_
#define STEPSCOPE_RUNTIME_RUNNER_MODEL_CACHE_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/core/host_allocator.h"
#include "runtime/runner/opened_model.h"

namespace stepscope {

// Thread-safe. A model is idle while only the cache holds it.
class ModelCache {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kMaxModels = 4;
  // The models that are kept take at most this share of the memory limit.
  static constexpr double kMaxShareOfLimit = 0.25;
  static constexpr std::chrono::minutes kIdleExpiry{5};

  // The models' constants count against the limit of `allocator`, and idle
  // models are dropped when it runs out. It must outlive the models.
  explicit ModelCache(Allocator& allocator) : allocator_(allocator) {}

  // A tensor that shares the model's constants, as the fetch of a Const node
  // does, must not outlive the result.
  absl::StatusOr<std::shared_ptr<const OpenedModel>> Open(
      const ModelSource& source);

  // Drops the models that have been idle for kIdleExpiry. It is to be called
  // regularly, since it also notes which models are in use.
  void DropExpired(Clock::time_point now);
  void DropIdle();

  // Divides the allocator's bytes in use into two parts.
  struct MemoryUse {
    int64_t idle_models = 0;
    int64_t others = 0;
  };
  MemoryUse memory_use() const;

 private:
  struct Entry;

  absl::StatusOr<std::shared_ptr<Entry>> Load(const ModelSource& source);
  std::shared_ptr<Entry> Find(const ModelSource& source);
  // Keeps `entry` as the most recent, in place of any other of its source.
  void Keep(const std::shared_ptr<Entry>& entry);
  // Returns false if no model is idle.
  bool DropOldestIdle();

  Allocator& allocator_;
  // The mutex is never held while memory is taken from the allocator, which may
  // call DropOldestIdle.
  mutable std::mutex mutex_;
  // The model that was used longest ago comes first.
  std::vector<std::shared_ptr<Entry>> entries_;
  const MemoryPressureHandler pressure_handler_{
      allocator_, [this] { return DropOldestIdle(); }};
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_MODEL_CACHE_H_
