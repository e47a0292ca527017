#include "runtime/executor/gpu_step_log.h"

#include <algorithm>
#include <utility>

namespace stepscope {
namespace {

constexpr size_t kMaxNotes = 12;

}  // namespace

void GpuStepLog::Add(const GpuTotals& more) {
  const std::lock_guard lock(mutex_);
  totals_.launches += more.launches;
  totals_.host_waits += more.host_waits;
  totals_.bytes_moved += more.bytes_moved;
  totals_.contraction_bytes += more.contraction_bytes;
  totals_.replays += more.replays;
  totals_.replayed_launches += more.replayed_launches;
}

void GpuStepLog::Note(std::string note) {
  const std::lock_guard lock(mutex_);
  if (notes_.size() < kMaxNotes && std::ranges::count(notes_, note) == 0)
    notes_.push_back(std::move(note));
}

void GpuStepLog::AddLaunch(const std::shared_ptr<const CompiledWork>& program,
                           int64_t nanos) {
  const std::lock_guard lock(mutex_);
  launches_[program].push_back(nanos);
}

void GpuStepLog::Defer(Task task) {
  const std::lock_guard lock(mutex_);
  deferred_.push_back(std::move(task));
}

void GpuStepLog::RunDeferred(const StepResources& resources) {
  for (const Task& task : std::exchange(deferred_, {})) task(resources);
}

}  // namespace stepscope
