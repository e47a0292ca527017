// Short spellings of the tensors in this folder's tests.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_ARRAY_TESTING_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_ARRAY_TESTING_H_

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "runtime/ops/op_testing.h"

namespace stepscope {

inline constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();

inline Tensor Floats(const Shape& shape, const std::vector<float>& values) {
  return Tensor::Of(shape, values);
}
inline Tensor Texts(const Shape& shape,
                    const std::vector<std::string>& values) {
  return Tensor::Of(shape, values);
}
inline Tensor Empty(const Shape& shape) { return Floats(shape, {}); }
inline Tensor Int(int32_t value) { return Tensor::Scalar(value); }
inline Tensor Longs(const Ints& values) { return Tensor::Vector(values); }

// Makes an [n, 2] tensor of paddings or crops. `values` has the amounts before
// and after each axis in turn.
inline Tensor Pairs(const Ints& values) {
  return Tensor::Of({std::ssize(values) / 2, 2}, values);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_ARRAY_TESTING_H_
