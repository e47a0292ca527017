// Matmuls for the element types that oneDNN lacks on the CPU.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_GEMM_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_GEMM_H_

#include <cstdint>

#include "runtime/core/dtype.h"

namespace stepscope {

inline constexpr auto kGemmTypes =
    Types<double>() + kIndexTypes + kComplexTypes;

// Row-major, with `stride` elements from one row to the next.
template <typename T>
struct MatrixView {
  T* data;
  int64_t rows;
  int64_t columns;
  int64_t stride;
};

// product += a * b, on the calling thread. T is one of kGemmTypes; integers
// wrap.
template <typename T>
void AddMatMul(MatrixView<const T> a, MatrixView<const T> b,
               MatrixView<T> product);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_GEMM_H_
