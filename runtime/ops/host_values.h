// Moves plain C++ values into and out of the tensors of a CPU kernel whose
// outputs have sizes that depend on its data.

#ifndef STEPSCOPE_RUNTIME_OPS_HOST_VALUES_H_
#define STEPSCOPE_RUNTIME_OPS_HOST_VALUES_H_

#include <algorithm>
#include <string_view>
#include <vector>

#include "runtime/ops/kernel.h"

namespace stepscope {

// Returns the value of a scalar of dtype T. `what` names the tensor in the
// error, as in "the file name".
template <typename T>
absl::StatusOr<T> ScalarOf(const Tensor& tensor, std::string_view what) {
  if (tensor.rank() == 0) return *tensor.data<T>();
  return InvalidArgument(what, " must be a scalar, but its shape is ",
                         tensor.shape());
}

inline absl::Status CheckRank(const Tensor& tensor, int rank,
                              std::string_view what) {
  return WithRank(tensor.shape(), rank, what).status();
}

// `wanted` may have unknown dimensions.
inline absl::Status CheckShape(const Shape& given, const Shape& wanted,
                               std::string_view name) {
  if (MergeShapes(given, wanted).ok()) return absl::OkStatus();
  return InvalidArgument(name, " must have the shape ", wanted, ", not ",
                         given);
}

// `values` must have as many elements as `shape`, and is moved from.
template <typename T>
absl::Status SetOutputToValues(KernelContext& context, int index,
                               const Shape& shape, std::vector<T> values) {
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(index, kDTypeOf<T>, shape));
  std::move(values.begin(), values.end(), output->mutable_data<T>());
  return absl::OkStatus();
}

template <typename T>
absl::Status SetOutputToVector(KernelContext& context, int index,
                               std::vector<T> values) {
  const Shape shape = {std::ssize(values)};
  return SetOutputToValues(context, index, shape, std::move(values));
}

// `dtype` is int32 or int64.
inline absl::Status SetOutputToIntegers(KernelContext& context, int index,
                                        DType dtype, const Shape& shape,
                                        absl::Span<const int64_t> values) {
  return VisitDType(kIndexTypes, dtype, [&]<typename T>() {
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(index, dtype, shape));
    std::ranges::copy(values, output->mutable_data<T>());
    return absl::OkStatus();
  });
}

// Sets outputs, from `first` on.
inline absl::Status SetOutputs(KernelContext& context,
                               absl::StatusOr<std::vector<Tensor>> tensors,
                               int first = 0) {
  RETURN_IF_ERROR(tensors.status());
  for (Tensor& tensor : *tensors) context.SetOutput(first++, std::move(tensor));
  return absl::OkStatus();
}

// Returns the inputs from `first` on.
inline std::vector<Tensor> InputsOf(const KernelContext& context,
                                    int first = 0) {
  std::vector<Tensor> inputs(context.num_inputs() - first);
  for (Tensor& input : inputs) input = context.input(first++);
  return inputs;
}

inline absl::Status SetOutputToObject(KernelContext& context, int index,
                                      DType dtype,
                                      std::shared_ptr<Object> object) {
  ASSIGN_OR_RETURN(Tensor handle, Tensor::OfObject(dtype, std::move(object)));
  context.SetOutput(index, std::move(handle));
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_HOST_VALUES_H_
