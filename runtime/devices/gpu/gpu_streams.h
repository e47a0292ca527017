// The three streams of one GPU device, and the order between them. Sessions
// share them, so that they can share variables.
//
// All kernels go on the compute stream. A copy from or to the host has a stream
// of its own: it waits for the kernels that were queued before it, and runs
// beside later ones.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_STREAMS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_STREAMS_H_

#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "runtime/core/tensor.h"
#include "runtime/devices/accelerator.h"

namespace stepscope {

// Thread-safe.
class GpuStreams final : public DeviceMemory {
 public:
  // A copy that is under way. `held` must be kept until the event is reached.
  struct Transfer {
    std::shared_ptr<StreamEvent> done;
    Tensor held;
  };

  GpuStreams(std::shared_ptr<GpuPlatform> platform, int ordinal,
             std::shared_ptr<Allocator> pinned)
      : platform_(std::move(platform)),
        ordinal_(ordinal),
        pinned_(std::move(pinned)) {}

  // Opens the GPU and makes the streams, unless an earlier call has. Nothing
  // may be queued before that has succeeded.
  absl::Status Open();
  // The result of the last call of Open, or OK if there was none.
  absl::Status last_opening() const;

  // Null if the tensor is on the host.
  static GpuStreams* Of(const Tensor& tensor) {
    return static_cast<GpuStreams*>(tensor.device());
  }

  GpuPlatform& platform() const { return *platform_; }
  int ordinal() const { return ordinal_; }
  Allocator& pinned() const { return *pinned_; }
  Stream& compute() const { return *compute_; }

  // A source that is not in pinned memory has been staged when this returns.
  // Kernels wait for an upload only once AwaitArrival has been called for it.
  absl::StatusOr<Transfer> Upload(const Tensor& source, Tensor& target,
                                  const DeviceObserver* observer);
  absl::Status AwaitArrival(const void* block);

  // `target` is in pinned memory.
  absl::StatusOr<Transfer> Download(const Tensor& source, Tensor& target,
                                    const DeviceObserver* observer);

  absl::Status Copy(const Tensor& source, Tensor& target,
                    const DeviceObserver* observer) override;

  // Blocks until all kernels that have been queued are done.
  absl::Status Drain();

 private:
  // `pinned` is the source itself, or else the memory to stage it in.
  absl::Status QueueUpload(const Tensor& source, Tensor& pinned, Tensor& target,
                           const DeviceObserver* observer);
  absl::Status CopyToHost(const Tensor& source, Tensor& target,
                          const DeviceObserver* observer);
  absl::Status CopyFromDevice(const Tensor& source, Tensor& target,
                              const DeviceObserver* observer);

  const std::shared_ptr<GpuPlatform> platform_;
  const int ordinal_;
  const std::shared_ptr<Allocator> pinned_;

  mutable std::mutex opening_mutex_;
  absl::Status last_opening_;
  std::unique_ptr<Stream> compute_;
  std::unique_ptr<Stream> upload_;
  std::unique_ptr<Stream> download_;

  std::mutex mutex_;
  // By block, the uploads that the compute stream does not yet wait for.
  absl::flat_hash_map<const void*, std::shared_ptr<StreamEvent>> arrivals_;
};

// Memory of the streams' GPU, which is given back only once they are done
// with it.
std::unique_ptr<BlockSource> NewDrainingSource(
    std::shared_ptr<GpuStreams> streams, MemoryKind kind);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_STREAMS_H_
