// Short ways to write the tensors of the math tests.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_TEST_TENSORS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_TEST_TENSORS_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "runtime/ops/op_testing.h"

namespace stepscope {

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

inline Tensor Floats(const std::vector<float>& values) {
  return Tensor::Vector(values);
}
inline Tensor Int32s(const std::vector<int32_t>& values) {
  return Tensor::Vector(values);
}

inline Tensor As(DType dtype, const Tensor& x) {
  return RunOp("Cast", {{"DstT", dtype}}, {x}).value()[0];
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_TEST_TENSORS_H_
