// Checks the value that a user gave an input against the graph, or invents a
// value.

#ifndef STEPSCOPE_RUNTIME_RUNNER_INPUT_VALUES_H_
#define STEPSCOPE_RUNTIME_RUNNER_INPUT_VALUES_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"
#include "runtime/ops/op.h"

namespace stepscope {

// Converts `given` to the type that the graph wants. It narrows float64 to
// float32 and int64 to int32 if every element fits. Any other difference is an
// error, worded to follow the name of the value's file. If the wanted dtype is
// kInvalid, any dtype is accepted.
absl::StatusOr<Tensor> FitToInput(const Tensor& given, const TensorType& wanted,
                                  Allocator& allocator);

bool CanBeRandom(DType dtype);

// Values that nearly any graph accepts: floats between 0 and 1, which have a
// logarithm and a root; integers 0 and 1, which are valid indices; and false,
// which switches training off. They depend only on `seed`, the dtype and their
// position.
absl::StatusOr<Tensor> RandomTensor(DType dtype, const Shape& shape,
                                    std::string_view seed,
                                    Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_INPUT_VALUES_H_
