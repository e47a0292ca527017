// What the recurrent cells share: the matmul that feeds their gates, and the
// check of their operands.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_GATE_MATMUL_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_GATE_MATMUL_H_

#include <memory>
#include <string_view>
#include <utility>

#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

class GateMatMul {
 public:
  // `weights` is the index of the node's input that holds the weights.
  static absl::StatusOr<GateMatMul> Create(const KernelSpec& spec, int weights);

  // x and h side by side, times the weights. All are float32 matrices that fit
  // together.
  absl::StatusOr<Tensor> Of(const Tensor& x, const Tensor& h,
                            const Tensor& weights,
                            const StepResources& resources) const;

 private:
  explicit GateMatMul(std::unique_ptr<Kernel> product)
      : product_(std::move(product)) {}

  std::unique_ptr<Kernel> product_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_GATE_MATMUL_H_
