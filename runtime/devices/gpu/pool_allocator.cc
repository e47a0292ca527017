#include "runtime/devices/gpu/pool_allocator.h"

#include <algorithm>
#include <utility>

#include "absl/log/absl_log.h"
#include "runtime/core/host_allocator.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/best_fit_pool.h"
#include "runtime/devices/gpu/gpu_streams.h"

namespace stepscope {
namespace {

// Freeing has nobody to tell. A broken GPU fails the next step in any case.
void LogIfFailed(const absl::Status& status) {
  ABSL_LOG_IF_EVERY_N_SEC(WARNING, !status.ok(), 1) << status.message();
}

}  // namespace

PoolAllocator::PoolAllocator(Settings settings,
                             std::shared_ptr<GpuStreams> streams,
                             std::unique_ptr<BlockSource> pool)
    : Allocator(streams.get()),
      settings_(std::move(settings)),
      streams_(std::move(streams)),
      pool_(std::move(pool)) {}

PoolAllocator::~PoolAllocator() { FreeDeadBlocks(); }

void PoolAllocator::Supply(std::unique_ptr<BlockSource> pool,
                           int64_t limit_bytes) {
  const std::lock_guard lock(mutex_);
  pool_ = std::move(pool);
  settings_.limit_bytes = limit_bytes;
}

absl::StatusOr<void*> PoolAllocator::Allocate(size_t bytes) {
  absl::StatusOr<void*> block = TakeBlock(bytes);
  while (absl::IsResourceExhausted(block.status()) &&
         std::cmp_less_equal(bytes, bytes_limit()) && CallPressureHandlers())
    block = TakeBlock(bytes);
  return block;
}

bool PoolAllocator::CallPressureHandlers() {
  const std::lock_guard lock(handlers_mutex_);
  return std::ranges::any_of(handlers_, [](const GpuPressureHandler* handler) {
    return handler->release_memory_();
  });
}

absl::StatusOr<void*> PoolAllocator::TakeBlock(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (pool_ == nullptr)
    return absl::InternalError(
        absl::StrCat("the physical GPU of ", settings_.name, " is not open"));
  const auto room = static_cast<size_t>(settings_.limit_bytes - bytes_in_use_);
  if (bytes > room || BestFitPool::Rounded(bytes) > room)
    return OutOfMemory(bytes, "that is past the limit");
  const auto rounded = static_cast<int64_t>(BestFitPool::Rounded(bytes));
  if (rounded > room - dead_bytes_) FreeDeadBlocks();
  absl::StatusOr<void*> block = pool_->Take(rounded);
  if (!block.ok() && !dead_.empty()) {
    FreeDeadBlocks();
    block = pool_->Take(rounded);
  }
  if (absl::IsResourceExhausted(block.status()))
    return OutOfMemory(bytes, block.status().message());
  RETURN_IF_ERROR(block.status());
  if (bytes_in_use_ == 0) self_ = shared_from_this();
  bytes_in_use_ += rounded;
  AllocationLog::Note(*block, rounded);
  return block;
}

void PoolAllocator::Free(void* block, size_t bytes) {
  if (streams_ != nullptr) LogIfFailed(streams_->AwaitArrival(block));
  const auto rounded = static_cast<int64_t>(BestFitPool::Rounded(bytes));
  AllocationLog::Note(block, -rounded);
  // Destroyed after the lock.
  std::shared_ptr<PoolAllocator> last_hold;
  const std::lock_guard lock(mutex_);
  dead_.push_back(block);
  dead_bytes_ += rounded;
  if (dead_bytes_ >= settings_.deferred_bytes) FreeDeadBlocks();
  bytes_in_use_ -= rounded;
  if (bytes_in_use_ == 0) last_hold = std::move(self_);
}

int64_t PoolAllocator::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return bytes_in_use_;
}

int64_t PoolAllocator::bytes_limit() const {
  const std::lock_guard lock(mutex_);
  return settings_.limit_bytes;
}

void PoolAllocator::ReleaseUnused() {
  const std::lock_guard lock(mutex_);
  FreeDeadBlocks();
  if (auto* pool = dynamic_cast<BestFitPool*>(pool_.get()))
    LogIfFailed(pool->ReleaseUnusedRegions());
}

void PoolAllocator::FreeDeadBlocks() {
  for (void* block : dead_) LogIfFailed(pool_->GiveBack(block));
  dead_.clear();
  dead_bytes_ = 0;
}

absl::Status PoolAllocator::OutOfMemory(size_t bytes,
                                        std::string_view why) const {
  const auto* pool = dynamic_cast<const BestFitPool*>(pool_.get());
  return absl::ResourceExhaustedError(
      absl::StrCat(settings_.name, " is out of memory: ", bytes,
                   " more bytes are needed, and ", why, ". Tensors hold ",
                   bytes_in_use_, " of at most ", settings_.limit_bytes,
                   pool != nullptr ? "; " + pool->DescribeFreeSpace() : ""));
}

GpuPressureHandler::GpuPressureHandler(Allocator& pool,
                                       std::function<bool()> release_memory)
    : pool_(dynamic_cast<PoolAllocator&>(pool)),
      release_memory_(std::move(release_memory)) {
  const std::lock_guard lock(pool_.handlers_mutex_);
  pool_.handlers_.push_back(this);
}

GpuPressureHandler::~GpuPressureHandler() {
  const std::lock_guard lock(pool_.handlers_mutex_);
  std::erase(pool_.handlers_, this);
}

}  // namespace stepscope
