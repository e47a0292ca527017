// The work of one step, written down instead of being queued, with memory whose
// addresses stay valid so that it can be replayed.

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
  // While it lives, the thread's GPU work goes into the recording.
  class Scope {
   public:
    explicit Scope(Recording& recording);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  // Takes at most half of the room that `memory` has left.
  Recording(std::shared_ptr<GpuStreams> streams,
            std::shared_ptr<Allocator> memory);
  ~Recording();

  // Null if the thread records nothing.
  static Recording* Current();

  // Fails if the thread records: nothing has been computed that could be read.
  static absl::Status RefuseDownload();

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
