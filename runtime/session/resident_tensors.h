// What a session needs in order to leave results on its GPUs, and to return
// from a step before they are computed; see Session::PrepareResident.

#ifndef STEPSCOPE_RUNTIME_SESSION_RESIDENT_TENSORS_H_
#define STEPSCOPE_RUNTIME_SESSION_RESIDENT_TENSORS_H_

#include <memory>
#include <mutex>
#include <vector>

#include "absl/types/span.h"
#include "runtime/core/tensor.h"
#include "runtime/devices/device.h"

namespace stepscope {

// Returns the index of the device whose memory holds the tensor. That is 0, the
// first CPU, for main memory.
int DeviceHolding(const Tensor& tensor, absl::Span<const Device> devices);

// Makes the GPUs' later kernels wait for those of the tensors that are still
// being uploaded, so that each may be freed at any time. The host does not
// wait.
absl::Status AwaitUploads(absl::Span<const Tensor> tensors);

// The GPUs that may still have work of the session's steps. Thread-safe.
class UnfinishedGpus {
 public:
  void Add(absl::Span<const std::shared_ptr<Gpu>> gpus);

  // Waits for all work that they have so far, and returns its error.
  absl::Status Await();

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Gpu>> gpus_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_RESIDENT_TENSORS_H_
