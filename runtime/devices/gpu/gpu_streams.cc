#include "runtime/devices/gpu/gpu_streams.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "runtime/core/host_allocator.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu_trace.h"
#include "runtime/devices/gpu/staging.h"

namespace stepscope {
namespace {

// Later work on `waiter` comes after all that `other` has so far.
absl::Status Follow(Stream& waiter, Stream& other) {
  ASSIGN_OR_RETURN(const auto event, other.Mark(/*timed=*/false));
  return waiter.WaitFor(*event);
}

absl::Status WaitUntilIdle(Stream& stream) {
  ASSIGN_OR_RETURN(const auto event, stream.Mark(/*timed=*/false));
  return event->WaitUntilReached();
}

StagedPart WholeOf(const Tensor& tensor) { return {0, tensor.num_bytes()}; }

absl::Status QueueCopy(Stream& stream, CopyKind kind, const Tensor& source,
                       Tensor& target, StagedPart part, int source_ordinal,
                       const DeviceObserver* observer) {
  return GpuTrace::Observe(observer, stream, kind, "", part.bytes, [&] {
    return stream.Copy(kind, target.mutable_bytes() + part.offset,
                       source.bytes() + part.offset, part.bytes,
                       source_ordinal);
  });
}

void CopyOnHost(const Tensor& source, Tensor& target, StagedPart part) {
  std::copy_n(source.bytes() + part.offset, part.bytes,
              target.mutable_bytes() + part.offset);
}

class DrainingSource final : public BlockSource {
 public:
  DrainingSource(std::shared_ptr<GpuStreams> streams, MemoryKind kind)
      : streams_(std::move(streams)),
        source_(streams_->platform().NewSource(streams_->ordinal(), kind)) {}

  absl::StatusOr<void*> Take(size_t bytes) override {
    return source_->Take(bytes);
  }

  absl::Status GiveBack(void* block) override {
    absl::Status status = streams_->Drain();
    status.Update(source_->GiveBack(block));
    return status;
  }

 private:
  const std::shared_ptr<GpuStreams> streams_;
  const std::unique_ptr<BlockSource> source_;
};

}  // namespace

absl::Status GpuStreams::Open() {
  const std::lock_guard lock(opening_mutex_);
  for (auto* stream : {&compute_, &upload_, &download_}) {
    if (*stream != nullptr) continue;
    absl::StatusOr<std::unique_ptr<Stream>> made =
        platform_->NewStream(ordinal_);
    last_opening_ = made.status();
    RETURN_IF_ERROR(last_opening_);
    *stream = *std::move(made);
  }
  return absl::OkStatus();
}

absl::Status GpuStreams::last_opening() const {
  const std::lock_guard lock(opening_mutex_);
  return last_opening_;
}

absl::StatusOr<GpuStreams::Transfer> GpuStreams::Upload(
    const Tensor& source, Tensor& target, const DeviceObserver* observer) {
  Transfer transfer{.held = source};
  if (source.allocator() != pinned_.get()) {
    const AllocationLog unrecorded(nullptr);
    ASSIGN_OR_RETURN(transfer.held,
                     Tensor::Create(source.dtype(), source.shape(), *pinned_));
  }
  // After a failure, earlier parts must not outlive the memory that they use.
  absl::Cleanup settle = [this] { WaitUntilIdle(*upload_).IgnoreError(); };
  RETURN_IF_ERROR(QueueUpload(source, transfer.held, target, observer));
  ASSIGN_OR_RETURN(transfer.done, upload_->Mark(/*timed=*/false));
  std::move(settle).Cancel();
  const std::lock_guard lock(mutex_);
  arrivals_[target.bytes()] = transfer.done;
  return transfer;
}

absl::Status GpuStreams::AwaitArrival(const void* block) {
  // Held until the wait is queued, or a second reader could get ahead of it.
  const std::lock_guard lock(mutex_);
  const auto arrival = arrivals_.extract(block);
  return arrival.empty() ? absl::OkStatus()
                         : compute_->WaitFor(*arrival.mapped());
}

absl::StatusOr<GpuStreams::Transfer> GpuStreams::Download(
    const Tensor& source, Tensor& target, const DeviceObserver* observer) {
  RETURN_IF_ERROR(AwaitArrival(source.bytes()));
  RETURN_IF_ERROR(Follow(*download_, *compute_));
  RETURN_IF_ERROR(QueueCopy(*download_, CopyKind::kDeviceToHost, source, target,
                            WholeOf(source), ordinal_, observer));
  ASSIGN_OR_RETURN(auto done, download_->Mark(/*timed=*/false));
  return Transfer{std::move(done), source};
}

absl::Status GpuStreams::Copy(const Tensor& source, Tensor& target,
                              const DeviceObserver* observer) {
  if (source.device() == nullptr) {
    ASSIGN_OR_RETURN(const Transfer upload, Upload(source, target, observer));
    CountHostWait(observer);
    RETURN_IF_ERROR(upload.done->WaitUntilReached());
    return AwaitArrival(target.bytes());
  }
  return target.device() != nullptr ? CopyFromDevice(source, target, observer)
                                    : CopyToHost(source, target, observer);
}

absl::Status GpuStreams::Drain() { return WaitUntilIdle(*compute_); }

absl::Status GpuStreams::QueueUpload(const Tensor& source, Tensor& pinned,
                                     Tensor& target,
                                     const DeviceObserver* observer) {
  // Queued kernels may still use the target's block.
  RETURN_IF_ERROR(Follow(*upload_, *compute_));
  const auto queue = [&](StagedPart part) {
    return QueueCopy(*upload_, CopyKind::kHostToDevice, pinned, target, part,
                     ordinal_, observer);
  };
  if (pinned.bytes() == source.bytes()) return queue(WholeOf(source));
  const std::vector<StagedPart> parts = PartsToStage(source.num_bytes());
  return StageInParallel(static_cast<int>(parts.size()), [&](int i) {
    CopyOnHost(source, pinned, parts[i]);
    return queue(parts[i]);
  });
}

absl::Status GpuStreams::CopyToHost(const Tensor& source, Tensor& target,
                                    const DeviceObserver* observer) {
  CountHostWait(observer);
  if (target.allocator() == pinned_.get()) {
    ASSIGN_OR_RETURN(const Transfer whole, Download(source, target, observer));
    return whole.done->WaitUntilReached();
  }
  ASSIGN_OR_RETURN(Tensor pinned,
                   Tensor::Create(source.dtype(), source.shape(), *pinned_));
  absl::Cleanup settle = [this] { WaitUntilIdle(*download_).IgnoreError(); };
  RETURN_IF_ERROR(AwaitArrival(source.bytes()));
  RETURN_IF_ERROR(Follow(*download_, *compute_));
  const std::vector<StagedPart> parts = PartsToStage(source.num_bytes());
  std::vector<std::shared_ptr<StreamEvent>> arrived;
  for (const StagedPart part : parts) {
    RETURN_IF_ERROR(QueueCopy(*download_, CopyKind::kDeviceToHost, source,
                              pinned, part, ordinal_, observer));
    ASSIGN_OR_RETURN(arrived.emplace_back(), download_->Mark(/*timed=*/false));
  }
  // Only this thread waits for the kernels, which may take long.
  RETURN_IF_ERROR(arrived[0]->WaitUntilReached());
  RETURN_IF_ERROR(StageInParallel(static_cast<int>(parts.size()), [&](int i) {
    if (i > 0) RETURN_IF_ERROR(arrived[i]->WaitUntilReached());
    CopyOnHost(pinned, target, parts[i]);
    return absl::OkStatus();
  }));
  std::move(settle).Cancel();
  return absl::OkStatus();
}

absl::Status GpuStreams::CopyFromDevice(const Tensor& source, Tensor& target,
                                        const DeviceObserver* observer) {
  GpuStreams& other = *Of(source);
  RETURN_IF_ERROR(other.AwaitArrival(source.bytes()));
  if (&other != this) RETURN_IF_ERROR(Follow(*compute_, *other.compute_));
  RETURN_IF_ERROR(QueueCopy(*compute_, CopyKind::kDeviceToDevice, source,
                            target, WholeOf(source), other.ordinal_, observer));
  // So that the source may be freed at once.
  return &other != this ? Follow(*other.compute_, *compute_) : absl::OkStatus();
}

std::unique_ptr<BlockSource> NewDrainingSource(
    std::shared_ptr<GpuStreams> streams, MemoryKind kind) {
  return std::make_unique<DrainingSource>(std::move(streams), kind);
}

}  // namespace stepscope
