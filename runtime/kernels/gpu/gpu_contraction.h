// What convolutions and matmuls on a GPU have in common: their precision,
// weights that are prepared once, and the epilogue. ops/contraction.h describes
// the node.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CONTRACTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CONTRACTION_H_

#include <mutex>
#include <vector>

#include "runtime/kernels/gpu/gpu_call.h"
#include "runtime/ops/contraction.h"

namespace stepscope {

// The base class of the kernels that call cuBLASLt or cuDNN for a contraction.
class GpuContraction : public GpuKernel {
 public:
  // For GpuKernelDefinition::flushes: whether our own arithmetic is sure to
  // write the node's result, and to leave no denormal in it.
  static bool Flushes(const Attrs& attrs);

 protected:
  GpuContraction(const Op& op, const KernelSpec& spec,
                 const ContractionDescriptor& descriptor);

  // Returns the descriptor with the precision that the session asked of this
  // GPU, which may lower that of float32 operands.
  ContractionDescriptor DescriptorOn(GpuQueue& gpu) const;

  const Transposes& transposes() const { return descriptor_.transposes; }

  // Returns what `prepare` makes of the weights, which it gets on the device.
  // For constant weights the result is kept, and shared with the kernels of
  // other plans that give the same `form`.
  absl::StatusOr<Tensor> PreparedWeights(
      const GpuCall& call, absl::FunctionRef<std::string()> form,
      absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> prepare) const;

  // Returns the epilogue's bias if cuBLASLt may add it to sums of this shape,
  // and otherwise null.
  const Tensor* BiasForLibrary(const GpuCall& call, const Shape& sums) const;

  // Applies the epilogue, if there is one, and sets the node's output. It may
  // overwrite `sums`, which nothing else must hold. `has_bias` says that the
  // library has added what BiasForLibrary returned.
  absl::Status SetResult(const GpuCall& call, const Tensor& sums,
                         bool has_bias = false) const;

 private:
  // Whether the lean EpilogueJob can run the epilogue: it computes in float32,
  // never rounds between steps, and cannot broadcast.
  bool FitsEpilogueJob(const GpuCall& call, const Shape& sums) const;
  absl::StatusOr<Tensor> RunEpilogueJob(const GpuCall& call, const Tensor& sums,
                                        std::string_view steps) const;
  absl::StatusOr<Tensor> RunEpilogueProgram(const GpuCall& call,
                                            const Tensor& sums) const;

  const ContractionDescriptor descriptor_;
  const std::vector<ScalarStep> epilogue_program_;
  // This is null unless the weights are constant.
  const std::shared_ptr<SharedWeights> weights_store_;
  mutable std::mutex mutex_;
  mutable SharedWeights::Shared kept_weights_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CONTRACTION_H_
