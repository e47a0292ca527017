// The GPU memory from which a program reads a region's inputs. It keeps its
// addresses from step to step, so that a CUDA graph stays valid. Small inputs
// from main memory, such as counters and the seeds of dropout layers, share one
// block and one upload.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_INPUT_BUFFERS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_INPUT_BUFFERS_H_

#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/gpu.h"
#include "runtime/ops/kernel.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Queues a copy that later work on the GPU's compute stream waits for.
absl::Status CopyToGpu(Gpu& gpu, const Tensor& source, Tensor& target,
                       const DeviceObserver& observer);

class InputBuffers {
 public:
  InputBuffers() = default;

  // `inputs` are one step's inputs of the region, which is `body`. Only those
  // with the given indices get a buffer.
  static absl::StatusOr<InputBuffers> Create(Gpu& gpu, const StepGraph& body,
                                             absl::Span<const Tensor> inputs,
                                             absl::Span<const int> indices);

  // The buffer of the input `indices[i]`.
  const Tensor& operator[](size_t i) const { return inputs_[i].buffer; }

  // Copies the step's inputs, which have the types of those that Create saw.
  absl::Status Fill(Gpu& gpu, const KernelContext& context,
                    DeviceObserver observer);

 private:
  static constexpr int64_t kNotShared = -1;

  struct Input {
    int index = 0;
    // The first node that reads the input, to which a trace gives the copy.
    const StepNode* reader = nullptr;
    // Where the buffer is in `shared_`, in bytes.
    int64_t offset = kNotShared;
    Tensor buffer;
  };

  absl::Status FillShared(Gpu& gpu, const KernelContext& context,
                          DeviceObserver observer);

  std::vector<Input> inputs_;
  Tensor shared_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_INPUT_BUFFERS_H_
