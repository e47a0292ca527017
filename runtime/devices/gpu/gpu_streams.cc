#include "runtime/devices/gpu/gpu_streams.h"

#include <cstring>
#include <utility>

#include "runtime/core/host_allocator.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu_trace.h"

namespace stepscope {
namespace {

// Later work on `waiter` comes after all that `other` has so far.
absl::Status Follow(Stream& waiter, Stream& other) {
  ASSIGN_OR_RETURN(const auto event, other.Mark(/*timed=*/false));
  return waiter.WaitFor(*event);
}

absl::Status QueueCopy(Stream& stream, CopyKind kind, const Tensor& source,
                       Tensor& target, int source_ordinal,
                       const DeviceObserver* observer) {
  return GpuTrace::Observe(observer, stream, kind, "", source.num_bytes(), [&] {
    return stream.Copy(kind, target.mutable_bytes(), source.bytes(),
                       source.num_bytes(), source_ordinal);
  });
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
    ASSIGN_OR_RETURN(transfer.held, source.Copy(*pinned_));
  }
  ASSIGN_OR_RETURN(transfer.done, CopyBeside(*upload_, CopyKind::kHostToDevice,
                                             transfer.held, target, observer));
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
  ASSIGN_OR_RETURN(auto done, CopyBeside(*download_, CopyKind::kDeviceToHost,
                                         source, target, observer));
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
  if (target.device() != nullptr)
    return CopyFromDevice(source, target, observer);

  Tensor staging = target;
  if (target.allocator() != pinned_.get()) {
    ASSIGN_OR_RETURN(staging,
                     Tensor::Create(source.dtype(), source.shape(), *pinned_));
  }
  ASSIGN_OR_RETURN(const Transfer download,
                   Download(source, staging, observer));
  CountHostWait(observer);
  RETURN_IF_ERROR(download.done->WaitUntilReached());
  if (staging.bytes() != target.bytes())
    std::memcpy(target.mutable_bytes(), staging.bytes(), target.num_bytes());
  return absl::OkStatus();
}

absl::Status GpuStreams::Drain() {
  ASSIGN_OR_RETURN(const auto event, compute_->Mark(/*timed=*/false));
  return event->WaitUntilReached();
}

absl::StatusOr<std::shared_ptr<StreamEvent>> GpuStreams::CopyBeside(
    Stream& stream, CopyKind kind, const Tensor& source, Tensor& target,
    const DeviceObserver* observer) {
  // An upload waits too: queued kernels may still use the target's block.
  RETURN_IF_ERROR(Follow(stream, *compute_));
  RETURN_IF_ERROR(QueueCopy(stream, kind, source, target, ordinal_, observer));
  return stream.Mark(/*timed=*/false);
}

absl::Status GpuStreams::CopyFromDevice(const Tensor& source, Tensor& target,
                                        const DeviceObserver* observer) {
  GpuStreams& other = *Of(source);
  RETURN_IF_ERROR(other.AwaitArrival(source.bytes()));
  if (&other != this) RETURN_IF_ERROR(Follow(*compute_, *other.compute_));
  RETURN_IF_ERROR(QueueCopy(*compute_, CopyKind::kDeviceToDevice, source,
                            target, other.ordinal_, observer));
  // So that the source may be freed at once.
  return &other != this ? Follow(*other.compute_, *compute_) : absl::OkStatus();
}

std::unique_ptr<BlockSource> NewDrainingSource(
    std::shared_ptr<GpuStreams> streams, MemoryKind kind) {
  return std::make_unique<DrainingSource>(std::move(streams), kind);
}

}  // namespace stepscope
