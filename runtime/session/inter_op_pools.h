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
  // The thread that runs the step included.
  int threads = 1;
  // Sessions share the pool of a name for as long as one of them lives.
  std::string global_name;
};

class InterOpPools {
 public:
  // INVALID_ARGUMENT if a name is in use for another size.
  static absl::StatusOr<InterOpPools> Create(absl::Span<const PoolSize> sizes);

  // By RunOptions.inter_op_thread_pool, in which -1 is the caller alone.
  static absl::Status CheckIndex(int index, int count);
  absl::StatusOr<ThreadPool*> Choose(int index) const;

 private:
  // The one without threads comes first.
  std::vector<std::shared_ptr<ThreadPool>> pools_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_INTER_OP_POOLS_H_
