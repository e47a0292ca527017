// Runs the epilogue of a fused contraction (ops/contraction.h) on the CPU.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_CPU_EPILOGUE_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_CPU_EPILOGUE_H_

#include <optional>

#include "runtime/kernels/math/element_function.h"
#include "runtime/kernels/tiled/convolution_job.h"
#include "runtime/ops/contraction.h"

namespace stepscope {

// Thread-safe.
class CpuEpilogue {
 public:
  // The descriptor must have an epilogue.
  static absl::StatusOr<CpuEpilogue> Create(
      const ContractionDescriptor& descriptor);

  // The usual way in float32 is to finish each sum while it is in a register.
  // These two describe that work, for the node's inputs in `context`. The
  // addend must have the shape of the sums.
  TileEpilogue InRegisters(const KernelContext& context,
                           int64_t channels) const;
  const LateActivation& late_activation() const { return late_activation_; }

  // The general way takes finished sums, which it overwrites, and returns the
  // node's result, still in the sum type. It works in every float type, for
  // empty tensors, and for an addend that broadcasts.
  absl::StatusOr<Tensor> ApplyTo(Tensor sums,
                                 const KernelContext& context) const;

 private:
  explicit CpuEpilogue(const ContractionDescriptor& descriptor)
      : epilogue_(*descriptor.epilogue), result_type_(descriptor.result_type) {}

  // `part` is the epilogue or a part of it. `addend` is read if `part` has one.
  template <typename T>
  void ApplyInPlace(const Epilogue& part, const Tensor& operands,
                    const Tensor& addend, Tensor& values,
                    IntraOpPool& pool) const;

  Epilogue epilogue_;
  DType result_type_;
  // The activation's loops for the sum type.
  std::optional<ElementFunction> activation_;
  // An activation that only clamps is in `clamp_`, and any other is late.
  TileEpilogue clamp_;
  LateActivation late_activation_;
};

// Applies a float32 epilogue to sums that oneDNN computed. `output` may be
// `sums`, or the addend.
void FinishSums(const Tensor& sums, const TileEpilogue& epilogue,
                const LateActivation& activation, Tensor& output,
                IntraOpPool& pool);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_CPU_EPILOGUE_H_
