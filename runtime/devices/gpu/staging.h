// Moves a large tensor between ordinary and pinned memory in parts, on several
// threads, so that the GPU copies one part while the host stages others.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_STAGING_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_STAGING_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace stepscope {

// Queueing the copy of a smaller part would cost more than its overlap gains.
inline constexpr int64_t kLeastPartBytes = int64_t{1} << 20;

struct StagedPart {
  int64_t offset = 0;
  int64_t bytes = 0;
};

// Returns from 1 to 32 parts that cover the bytes in order.
std::vector<StagedPart> PartsToStage(int64_t bytes);

// Calls `stage(i)` for each i below `count`, on the calling thread and up to
// seven that the process shares. It returns an error if any call does.
absl::Status StageInParallel(int count,
                             absl::FunctionRef<absl::Status(int)> stage);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_STAGING_H_
