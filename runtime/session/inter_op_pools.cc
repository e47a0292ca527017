#include "runtime/session/inter_op_pools.h"

#include <map>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

absl::StatusOr<std::shared_ptr<ThreadPool>> FindOrCreate(const PoolSize& size) {
  if (size.global_name.empty())
    return ThreadPool::Create("inter-op", size.threads - 1);
  static std::mutex mutex;
  static absl::NoDestructor<std::map<std::string, std::weak_ptr<ThreadPool>>>
      named;
  const std::lock_guard lock(mutex);
  std::erase_if(*named,
                [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<ThreadPool>& known = (*named)[size.global_name];
  std::shared_ptr<ThreadPool> pool = known.lock();
  if (pool == nullptr) {
    ASSIGN_OR_RETURN(pool, ThreadPool::Create("shared-op", size.threads - 1));
    known = pool;
  }
  if (pool->num_threads() + 1 == size.threads) return pool;
  return InvalidArgument("the thread pool '", size.global_name,
                         "' is in use with ", pool->num_threads() + 1,
                         " threads, so it cannot have ", size.threads);
}

}  // namespace

absl::StatusOr<InterOpPools> InterOpPools::Create(
    absl::Span<const PoolSize> sizes) {
  InterOpPools created;
  ASSIGN_OR_RETURN(created.pools_.emplace_back(), FindOrCreate({}));
  for (const PoolSize& size : sizes) {
    ASSIGN_OR_RETURN(created.pools_.emplace_back(), FindOrCreate(size));
  }
  return created;
}

absl::Status InterOpPools::CheckIndex(int index, int count) {
  if (index >= -1 && index < count) return absl::OkStatus();
  return InvalidArgument("inter_op_thread_pool must be from -1 to ", count - 1,
                         ", not ", index,
                         "; session_inter_op_thread_pool makes more pools");
}

absl::StatusOr<ThreadPool*> InterOpPools::Choose(int index) const {
  RETURN_IF_ERROR(CheckIndex(index, static_cast<int>(pools_.size()) - 1));
  return pools_[index + 1].get();
}

}  // namespace stepscope
