#include "runtime/kernels/nn/gate_matmul.h"

#include <algorithm>

#include "runtime/ops/evaluate.h"

namespace stepscope {

absl::StatusOr<GateMatMul> GateMatMul::Create(const KernelSpec& spec,
                                              int weights) {
  const Tensor* constant = spec.attrs.Type("T") == DType::kFloat32
                               ? spec.constant_inputs[weights]
                               : nullptr;
  ASSIGN_OR_RETURN(std::unique_ptr<Kernel> product,
                   MakeKernel("MatMul", {}, {DType::kFloat32, DType::kFloat32},
                              {nullptr, constant}, spec.shared_weights));
  return GateMatMul(std::move(product));
}

absl::StatusOr<Tensor> GateMatMul::Of(const Tensor& x, const Tensor& h,
                                      const Tensor& weights,
                                      const StepResources& resources) const {
  ASSIGN_OR_RETURN(Tensor joined,
                   Tensor::Create(DType::kFloat32, {x.dim(0), weights.dim(0)},
                                  resources.allocator));
  auto* next = joined.mutable_data<float>();
  for (int64_t row = 0; row < x.dim(0); ++row) {
    for (const Tensor* part : {&x, &h}) {
      const int64_t size = part->dim(1);
      next = std::copy_n(part->data<float>() + row * size, size, next);
    }
  }
  ASSIGN_OR_RETURN(std::vector<Tensor> product,
                   RunKernel(*product_, {joined, weights}, 1, resources));
  return std::move(product[0]);
}

}  // namespace stepscope
