// Queues kernels, library calls and copies on a session's GPU, on behalf of one
// node. Through the node's observer, the work goes into the step's trace and
// counts. A queue is two pointers, and is made anew for each use.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_QUEUE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_QUEUE_H_

#include <functional>
#include <memory>

#include "runtime/devices/gpu/device_observer.h"
#include "runtime/devices/gpu/gpu.h"

namespace stepscope {

class GpuQueue {
 public:
  // `observer` is null for work that no step watches.
  GpuQueue(Gpu& gpu, const DeviceObserver* observer)
      : gpu_(gpu), observer_(observer) {}

  Gpu& device() const { return gpu_; }
  const DeviceObserver* observer() const { return observer_; }

  // Allocates a step's tensors.
  Allocator& allocator() const { return gpu_.session_allocator(); }

  absl::Status Launch(const Work& work);

  // Calls cuBLASLt or cuDNN. UNIMPLEMENTED means that the library refuses the
  // call.
  absl::Status Call(const LibraryCall& call, const CallOperands& operands);

  // Returns the tensor, or a copy of it on this GPU, ready for the next kernel.
  // The host does not wait. Objects and empty tensors stay as they are.
  absl::StatusOr<Tensor> OnDevice(const Tensor& tensor);
  // Like OnDevice, but kernels do not wait for the upload until the result goes
  // through OnDevice.
  absl::StatusOr<Tensor> Prefetch(const Tensor& tensor);
  absl::Status Upload(const Tensor& source, Tensor& target);

  // Returns the GPU's copy of a constant, which all of its kernels share.
  absl::StatusOr<std::shared_ptr<const Tensor>> Resident(
      const Tensor& constant);

  // Calls `done` from another thread with a copy in pinned memory.
  absl::Status Download(const Tensor& source,
                        std::function<void(absl::StatusOr<Tensor>)> done);

 private:
  Gpu& gpu_;
  const DeviceObserver* const observer_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_QUEUE_H_
