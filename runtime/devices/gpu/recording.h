// Collects the kernels of one step without launching them, so that later steps
// can replay them as one CUDA graph. The step's tensors are in an arena that
// the recording keeps, because a replay reads and writes the same addresses.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_RECORDING_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_RECORDING_H_

#include <memory>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/devices/accelerator.h"

namespace stepscope {

class GpuStreams;

class Recording {
 public:
  // Takes at most half of the room that `memory` has left.
  Recording(std::shared_ptr<GpuStreams> streams,
            std::shared_ptr<Allocator> memory);
  ~Recording();

  Allocator& allocator() const { return *arena_; }

  absl::Status Add(const Work& work);

  // For a tensor from the host, which every replay reads.
  void Keep(Tensor tensor) { kept_.push_back(std::move(tensor)); }

  absl::StatusOr<std::unique_ptr<CapturedWork>> Capture();

 private:
  const std::shared_ptr<GpuStreams> streams_;
  std::shared_ptr<Allocator> arena_;
  std::vector<Work> work_;
  std::vector<std::shared_ptr<const Routine>> routines_;
  std::vector<Tensor> kept_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_RECORDING_H_
