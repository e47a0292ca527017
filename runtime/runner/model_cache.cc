#include "runtime/runner/model_cache.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Roughly what a node takes from the heap, with its attributes and types.
constexpr int64_t kBytesPerNode = 1024;

template <typename Entry>
bool IsIdle(const std::shared_ptr<Entry>& entry) {
  return entry.use_count() == 1;
}

}  // namespace

struct ModelCache::Entry {
  ~Entry() {
    model.reset();
    // If a tensor has outlived the model after all, losing an empty allocator
    // is better than freeing the tensor into a destroyed one.
    if (constants->bytes_in_use() > 0) std::ignore = constants.release();
  }

  // Each model has an allocator of its own, so that its size is known exactly
  // and its pages go back to the system with it.
  std::unique_ptr<HostAllocator> constants;
  std::shared_ptr<const OpenedModel> model;
  // An estimate of all the memory that the model holds.
  int64_t bytes = 0;
  Clock::time_point last_used;
};

absl::StatusOr<std::shared_ptr<const OpenedModel>> ModelCache::Open(
    const ModelSource& source) {
  std::shared_ptr<Entry> entry = Find(source);
  if (entry != nullptr && !entry->model->IsUpToDate()) {
    const std::lock_guard lock(mutex_);
    std::erase(entries_, entry);
    entry = nullptr;
  }
  if (entry == nullptr) {
    ASSIGN_OR_RETURN(entry, Load(source));
  }
  Keep(entry);
  // The result owns the whole entry, which is how IsIdle sees its users.
  return std::shared_ptr<const OpenedModel>(entry, entry->model.get());
}

absl::StatusOr<std::shared_ptr<ModelCache::Entry>> ModelCache::Load(
    const ModelSource& source) {
  auto entry = std::make_shared<Entry>();
  entry->constants = std::make_unique<HostAllocator>(&allocator_);
  ASSIGN_OR_RETURN(entry->model, OpenedModel::Open(source, *entry->constants));
  entry->constants->ReleaseSpareBlocks();
  const proto::ModelInfo& info = entry->model->info();
  entry->bytes = entry->constants->bytes_in_use() +
                 std::ssize(entry->model->model().graph_def) +
                 kBytesPerNode * (info.nodes() + info.function_nodes());
  return entry;
}

std::shared_ptr<ModelCache::Entry> ModelCache::Find(const ModelSource& source) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry->model->source() == source;
  });
  return found != entries_.end() ? *found : nullptr;
}

void ModelCache::Keep(const std::shared_ptr<Entry>& entry) {
  const double max_bytes = kMaxShareOfLimit * allocator_.bytes_limit();
  if (entry->bytes > max_bytes) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& other) {
    return other->model->source() == entry->model->source();
  });
  entry->last_used = Clock::now();
  entries_.push_back(entry);
  int64_t bytes = 0;
  for (const auto& each : entries_) bytes += each->bytes;
  while (entries_.size() > kMaxModels || bytes > max_bytes) {
    bytes -= entries_.front()->bytes;
    entries_.erase(entries_.begin());
  }
}

void ModelCache::DropExpired(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_) {
    if (!IsIdle(entry)) entry->last_used = now;
  }
  std::erase_if(entries_, [&](const auto& entry) {
    return now - entry->last_used >= kIdleExpiry;
  });
}

void ModelCache::DropIdle() {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, IsIdle<Entry>);
}

bool ModelCache::DropOldestIdle() {
  const std::lock_guard lock(mutex_);
  const auto oldest = std::ranges::find_if(entries_, IsIdle<Entry>);
  if (oldest == entries_.end()) return false;
  entries_.erase(oldest);
  return true;
}

ModelCache::MemoryUse ModelCache::memory_use() const {
  const std::lock_guard lock(mutex_);
  MemoryUse use;
  for (const auto& entry : entries_) {
    if (IsIdle(entry)) use.idle_models += entry->constants->bytes_in_use();
  }
  use.others = allocator_.bytes_in_use() - use.idle_models;
  return use;
}

}  // namespace stepscope
