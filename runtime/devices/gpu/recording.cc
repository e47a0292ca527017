#include "runtime/devices/gpu/recording.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/best_fit_pool.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/pool_allocator.h"
#include "runtime/devices/work/work.h"

namespace stepscope {
namespace {

// Loops are unrolled, and may never end.
constexpr size_t kMaxRecordedWork = 50'000;

class AllocatorSource final : public BlockSource {
 public:
  explicit AllocatorSource(std::shared_ptr<Allocator> allocator)
      : allocator_(std::move(allocator)) {}

  absl::StatusOr<void*> Take(size_t bytes) override {
    ASSIGN_OR_RETURN(void* block, allocator_->Allocate(bytes));
    sizes_[block] = bytes;
    return block;
  }

  absl::Status GiveBack(void* block) override {
    allocator_->Free(block, sizes_.extract(block).mapped());
    return absl::OkStatus();
  }

 private:
  const std::shared_ptr<Allocator> allocator_;
  absl::flat_hash_map<void*, size_t> sizes_;
};

}  // namespace

Recording::Recording(std::shared_ptr<GpuStreams> streams,
                     std::shared_ptr<Allocator> memory)
    : streams_(std::move(streams)) {
  const PoolAllocator::Settings settings = {
      std::string(memory->name()),
      (memory->bytes_limit() - memory->bytes_in_use()) / 2};
  arena_ = std::make_shared<PoolAllocator>(
      settings, streams_,
      std::make_unique<BestFitPool>(
          std::make_unique<AllocatorSource>(std::move(memory)),
          settings.limit_bytes, BestFitPool::Growth::kNeverShrink));
}

Recording::~Recording() = default;

absl::Status Recording::Add(const Work& work) {
  if (work_.size() == kMaxRecordedWork)
    return FailedPrecondition("the step has more than ", kMaxRecordedWork,
                              " kernels");
  work_.push_back(work);
  if (const auto* run = std::get_if<RoutineRun>(&work.what))
    routines_.push_back(run->routine);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<CapturedWork>> Recording::Capture() {
  return streams_->compute().Capture(std::exchange(work_, {}));
}

}  // namespace stepscope
