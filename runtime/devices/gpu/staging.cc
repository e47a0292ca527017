#include "runtime/devices/gpu/staging.h"

#include <algorithm>

#include "runtime/core/intra_op_pool.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// So many threads copy about as fast as the bus does.
constexpr int kMaxThreads = 8;
// The copy starts when the first parts are staged, so each thread gets several.
constexpr int64_t kMaxParts = int64_t{4} * kMaxThreads;
constexpr int64_t kPageBytes = 4096;

// Returns null if the system cannot start the threads.
IntraOpPool* StagingThreads() {
  static IntraOpPool* const pool =
      IntraOpPool::Create(std::min(UsableCores(), kMaxThreads),
                          /*allow_spinning=*/false)
          .value_or(nullptr)
          .release();
  return pool;
}

}  // namespace

std::vector<StagedPart> PartsToStage(int64_t bytes) {
  const int64_t count =
      std::clamp<int64_t>(bytes / kLeastPartBytes, 1, kMaxParts);
  const int64_t each = bytes / count / kPageBytes * kPageBytes;
  std::vector<StagedPart> parts(count);
  for (int64_t i = 0; i < count; ++i) parts[i] = {i * each, each};
  parts.back().bytes = bytes - parts.back().offset;
  return parts;
}

absl::Status StageInParallel(int count,
                             absl::FunctionRef<absl::Status(int)> stage) {
  if (count == 1 || StagingThreads() == nullptr) {
    for (int i = 0; i < count; ++i) RETURN_IF_ERROR(stage(i));
    return absl::OkStatus();
  }
  std::vector<absl::Status> results(count);
  StagingThreads()->RunShards(count, [&](int i) { results[i] = stage(i); });
  for (const absl::Status& result : results) RETURN_IF_ERROR(result);
  return absl::OkStatus();
}

}  // namespace stepscope
