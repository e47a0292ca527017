// Writes a CPU kernel as a formula of other ops.

#ifndef STEPSCOPE_RUNTIME_OPS_COMPOSITION_H_
#define STEPSCOPE_RUNTIME_OPS_COMPOSITION_H_

#include <string_view>
#include <vector>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/host_values.h"

namespace stepscope {

// After an op fails, the later calls do nothing and return tensors without a
// value. Check status() before reading a result.
class Composition {
 public:
  explicit Composition(KernelContext& context) : context_(context) {}

  // Runs the op, and returns its first output.
  Tensor operator()(std::string_view op, absl::Span<const Tensor> inputs,
                    const Attrs& attrs = {}) {
    if (!status_.ok()) return {};
    absl::StatusOr<std::vector<Tensor>> outputs =
        Evaluate(op, attrs, inputs, context_.resources());
    status_ = outputs.status();
    return outputs.ok() ? std::move(outputs->front()) : Tensor();
  }

  Tensor Cast(const Tensor& x, DType dtype) {
    return x.dtype() == dtype ? x : (*this)("Cast", {x}, {{"DstT", dtype}});
  }
  Tensor Number(double value, DType dtype) {
    return Cast(Tensor::Scalar(value), dtype);
  }
  Tensor Reshape(const Tensor& x, const Dims& dims) {
    return (*this)("Reshape", {x, Integers(dims)});
  }

  // Returns an int64 vector.
  Tensor Integers(absl::Span<const int64_t> values) {
    if (!status_.ok()) return {};
    absl::StatusOr<Tensor> vector =
        context_.AllocateTemporary(DType::kInt64, {std::ssize(values)});
    status_ = vector.status();
    if (!vector.ok()) return {};
    std::ranges::copy(values, vector->mutable_data<int64_t>());
    return *std::move(vector);
  }

  const absl::Status& status() const { return status_; }

  // Sets the kernel's outputs from `first` on, or returns the error.
  absl::Status Return(std::vector<Tensor> outputs, int first = 0) const {
    RETURN_IF_ERROR(status_);
    return SetOutputs(context_, std::move(outputs), first);
  }

 private:
  KernelContext& context_;
  absl::Status status_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_COMPOSITION_H_
