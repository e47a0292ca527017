// A session's inter-op pools, among which each step chooses.

#ifndef STEPSCOPE_RUNTIME_SESSION_INTER_OP_POOLS_H_
#define STEPSCOPE_RUNTIME_SESSION_INTER_OP_POOLS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/thread_pool.h"

namespace stepscope {

struct PoolSize {
  // This count includes the thread that runs the step.
  int threads = 1;
  // Sessions that give the same name share a pool, for as long as any of them
  // lives.
  std::string global_name;
};

class InterOpPools {
 public:
  // Fails with INVALID_ARGUMENT if a name is in use for a pool of a different
  // size.
  static absl::StatusOr<InterOpPools> Create(absl::Span<const PoolSize> sizes);

  // `index` is RunOptions.inter_op_thread_pool, in which -1 means the calling
  // thread alone.
  static absl::Status CheckIndex(int index, int count);
  absl::StatusOr<ThreadPool*> Choose(int index) const;

 private:
  // The first pool has no threads, and serves index -1.
  std::vector<std::shared_ptr<ThreadPool>> pools_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_INTER_OP_POOLS_H_
