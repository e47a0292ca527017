// What convolutions and matrix products on a GPU have in common: their
// precision, weights that are prepared once, and the epilogue.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CONTRACTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CONTRACTION_H_

#include <mutex>

#include "runtime/kernels/gpu/gpu_call.h"
#include "runtime/ops/shared_weights.h"

namespace stepscope {

// How the session wants a product of that dtype computed.
struct ContractionType {
  static ContractionType Of(GpuQueue& gpu, DType dtype);

  DType operands;
  bool tf32;
};

// Thread-safe.
class PreparedWeights {
 public:
  // They are the input 1.
  explicit PreparedWeights(const KernelSpec& spec);

  // `prepare` gets them on the device. Of constants its result is kept, and
  // shared with the kernels of other plans that give the same `form`.
  absl::StatusOr<Tensor> Get(
      GpuQueue& gpu, const Tensor& weights,
      absl::FunctionRef<std::string()> form,
      absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> prepare) const;

 private:
  // Null unless the weights are constant.
  const std::shared_ptr<SharedWeights> shared_;
  mutable std::mutex mutex_;
  mutable SharedWeights::Shared kept_;
};

// The inputs and attributes of the ops in nn/contraction.h. Other ops have
// none.
struct Epilogue {
  explicit Epilogue(const GpuCall& call);

  // Takes a product that nothing else holds, and may overwrite it.
  absl::StatusOr<Tensor> ApplyTo(GpuQueue& gpu, const Tensor& product,
                                 DType dtype) const;

  // See ops/channel_steps.h.
  std::string_view steps;
  // Each may be null.
  const Tensor* operands = nullptr;
  const Tensor* addend = nullptr;
  ScalarProgram activation;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CONTRACTION_H_
