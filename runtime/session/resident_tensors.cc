#include "runtime/session/resident_tensors.h"

#include <algorithm>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"

namespace stepscope {

int DeviceHolding(const Tensor& tensor, absl::Span<const Device> devices) {
  int holder = 0;
  if (tensor.device() == nullptr) return holder;
  // The virtual devices of one GPU share its streams, and each can read the
  // others' memory.
  for (int index = 0; index < std::ssize(devices); ++index) {
    const Gpu* gpu = devices[index].gpu.get();
    if (gpu == nullptr || tensor.device() != &gpu->streams()) continue;
    if (holder == 0 || tensor.allocator() == &gpu->session_allocator())
      holder = index;
  }
  return holder;
}

absl::Status AwaitUploads(absl::Span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    if (GpuStreams* streams = GpuStreams::Of(tensor))
      RETURN_IF_ERROR(streams->AwaitArrival(tensor.bytes()));
  }
  return absl::OkStatus();
}

void UnfinishedGpus::Add(absl::Span<const std::shared_ptr<Gpu>> gpus) {
  if (gpus.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Gpu>& gpu : gpus) {
    if (std::ranges::count(gpus_, gpu) == 0) gpus_.push_back(gpu);
  }
}

absl::Status UnfinishedGpus::Await() {
  // A GPU stays in the list, because another thread may be waiting for it too.
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Gpu>> gpus = gpus_;
  lock.unlock();
  absl::Status status;
  for (const std::shared_ptr<Gpu>& gpu : gpus)
    status.Update(gpu->streams().Drain());
  return status;
}

}  // namespace stepscope
