#include "runtime/devices/gpu/gpu.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/log/absl_log.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/best_fit_pool.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/pool_allocator.h"

namespace stepscope {
namespace {

// Shapes that keep changing would otherwise fill the memory.
constexpr size_t kMaxRoutines = 4096;

// An algorithm may ask for this much, or an eighth of the limit if that is
// less.
constexpr int64_t kMaxWorkspaceBytes = int64_t{1} << 30;

int64_t LimitOf(const GpuSettings& settings, int64_t free) {
  if (settings.limit_bytes > 0) return settings.limit_bytes;
  return std::max(free - settings.reserve_bytes, free / 2) / settings.parts;
}

absl::StatusOr<std::unique_ptr<BlockSource>> PoolFor(
    const GpuSettings& settings, const std::shared_ptr<GpuStreams>& streams,
    int64_t limit) {
  if (settings.uses_ordered_pool) return streams->compute().NewOrderedPool();
  return std::make_unique<BestFitPool>(
      NewDrainingSource(streams, settings.uses_unified_memory
                                     ? MemoryKind::kUnified
                                     : MemoryKind::kDevice),
      limit,
      settings.grows ? BestFitPool::Growth::kOnDemand
                     : BestFitPool::Growth::kAllAtOnce);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Gpu>> Gpu::Create(InstalledGpus& gpus,
                                                 const GpuSettings& settings,
                                                 bool shares_variables) {
  ASSIGN_OR_RETURN(InstalledGpus::Shared shared,
                   gpus.Share(settings.ordinal, settings.part));
  const int64_t limit =
      LimitOf(settings, gpus.physical_gpus()[settings.ordinal].total_bytes);
  auto memory = std::make_shared<PoolAllocator>(
      PoolAllocator::Settings{
          absl::StrCat("GPU_", settings.index,
                       settings.uses_ordered_pool ? "_async" : "_bfc"),
          limit, settings.deferred_bytes},
      shared.streams, nullptr);
  return std::shared_ptr<Gpu>(new Gpu(settings, std::move(shared),
                                      std::move(memory), shares_variables));
}

Gpu::Gpu(const GpuSettings& settings, InstalledGpus::Shared shared,
         std::shared_ptr<PoolAllocator> memory, bool shares_variables)
    : settings_(settings),
      shared_(std::move(shared)),
      memory_(std::move(memory)),
      shares_variables_(shares_variables),
      poller_(std::make_unique<EventPoller>(settings.polling)) {}

Gpu::~Gpu() {
  poller_.reset();
  shared_.pinned->ReleaseUnused();
  shared_.variables->ReleaseUnused();
}

absl::Status Gpu::Open() {
  const std::lock_guard lock(opening_mutex_);
  if (is_open_) return absl::OkStatus();
  GpuPlatform& platform = streams().platform();
  if (why_skipped_.empty()) {
    if (const absl::Status opened = streams().Open(); !opened.ok()) {
      // Then it is not this GPU that is at fault.
      RETURN_IF_ERROR(platform.lasting_fault());
      why_skipped_ = DescribeSkippedGpu(
          settings_.ordinal, platform.physical_gpus()[settings_.ordinal],
          opened.message());
      ABSL_LOG(WARNING) << why_skipped_;
    }
  }
  if (!why_skipped_.empty()) return FailedPrecondition(why_skipped_);
  ASSIGN_OR_RETURN(const int64_t free, platform.FreeBytes(settings_.ordinal));
  const int64_t limit = LimitOf(settings_, free);
  ASSIGN_OR_RETURN(auto pool, PoolFor(settings_, shared_.streams, limit));
  memory_->Supply(std::move(pool), limit);
  is_open_ = true;
  return absl::OkStatus();
}

bool Gpu::is_open() const {
  const std::lock_guard lock(opening_mutex_);
  return is_open_;
}

std::string Gpu::why_skipped() const {
  const std::lock_guard lock(opening_mutex_);
  return why_skipped_;
}

Allocator& Gpu::pinned_allocator() const { return *shared_.pinned; }

Allocator& Gpu::session_allocator() const { return *memory_; }

Allocator& Gpu::variable_allocator() const {
  return shares_variables_ ? *shared_.variables : *memory_;
}

void Gpu::ReleaseUnusedMemory() {
  if (settings_.grows) memory_->ReleaseUnused();
}

int64_t Gpu::workspace_limit() const {
  return static_cast<int64_t>(std::bit_floor<uint64_t>(
      std::min(kMaxWorkspaceBytes, memory_->bytes_limit() / 8)));
}

absl::StatusOr<std::shared_ptr<const Routine>> Gpu::RoutineFor(
    const LibraryCall& call) {
  const std::lock_guard lock(mutex_);
  auto known = routines_.find(call);
  if (known == routines_.end()) {
    auto routine = streams().compute().Prepare(call, workspace_limit());
    if (!absl::IsUnimplemented(routine.status()))
      RETURN_IF_ERROR(routine.status());
    if (routines_.size() == kMaxRoutines) routines_.clear();
    known = routines_.emplace(call, std::move(routine)).first;
  }
  return known->second;
}

void Gpu::RememberRefusal(const LibraryCall& call,
                          const absl::Status& refusal) {
  const std::lock_guard lock(mutex_);
  routines_.insert_or_assign(call, refusal);
}

const Gpu* FirstOpenGpu(absl::Span<const Device> devices) {
  for (const Device& device : devices) {
    if (device.gpu != nullptr && device.gpu->is_open()) return device.gpu.get();
  }
  return nullptr;
}

}  // namespace stepscope
