// Makes an op's test a few lines long:
//
//   ExpectOutputs("Sub", {}, {Tensor::Vector<float>({3, 4}),
//   Tensor::Scalar(1.F)},
//                 {Tensor::Vector<float>({2, 3})});

#ifndef STEPSCOPE_RUNTIME_OPS_OP_TESTING_H_
#define STEPSCOPE_RUNTIME_OPS_OP_TESTING_H_

#include <cstdint>
#include <source_location>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

using Ints = std::vector<int64_t>;

// Runs the op on three threads. On the way it fails the test unless the outputs
// are the same with constant inputs and with inputs that may be overwritten,
// have the schema's dtypes, and agree with the shape function at every level of
// knowledge. If the op has a GPU kernel, that must agree too, on the simulated
// accelerator. A stateful op runs once, with a fresh resource store, and may
// touch the files under testing::TempDir().
absl::StatusOr<std::vector<Tensor>> RunOp(std::string_view op,
                                          const Attrs& attrs,
                                          const std::vector<Tensor>& inputs);

// Floats pass if |got - want| <= tolerance * (1 + |want|), or both are NaN.
// Everything else must be equal.
testing::AssertionResult TensorsNear(const Tensor& got, const Tensor& want,
                                     double tolerance = 1e-6);

void ExpectOutputs(
    std::string_view op, const Attrs& attrs, const std::vector<Tensor>& inputs,
    const std::vector<Tensor>& outputs, double tolerance = 1e-6,
    std::source_location where = std::source_location::current());

// Expects INVALID_ARGUMENT with this text in its message.
void ExpectInvalid(
    std::string_view op, const Attrs& attrs, const std::vector<Tensor>& inputs,
    std::string_view message,
    std::source_location where = std::source_location::current());

// Uniform in [-1, 1).
Tensor RandomFloats(const Shape& shape, uint32_t seed);

// 0, 1, 2 and so on.
template <typename T = float>
Tensor Iota(const Shape& shape) {
  std::vector<T> values(shape.num_elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i);
  return Tensor::Of(shape, values);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_OP_TESTING_H_
