#include "runtime/kernels/nn/gemm.h"

#include <cblas.h>

#include <algorithm>
#include <limits>
#include <type_traits>

#include "runtime/kernels/math/element.h"

namespace stepscope {
namespace {

template <typename T>
void AddByBlas(MatrixView<const T> a, MatrixView<const T> b,
               MatrixView<T> product) {
  const auto call = [&](auto gemm, auto one) {
    gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, a.rows, b.columns,
         a.columns, one, a.data, a.stride, b.data, b.stride, one, product.data,
         product.stride);
  };
  const T one = 1;
  if constexpr (std::is_same_v<T, double>) {
    call(cblas_dgemm, one);
  } else {
    call(std::is_same_v<T, Complex64> ? cblas_cgemm : cblas_zgemm, &one);
  }
}

template <typename T>
void AddByLoops(MatrixView<const T> a, MatrixView<const T> b,
                MatrixView<T> product) {
  for (int64_t row = 0; row < a.rows; ++row) {
    T* sums = product.data + row * product.stride;
    for (int64_t k = 0; k < a.columns; ++k) {
      const T factor = a.data[row * a.stride + k];
      const T* terms = b.data + k * b.stride;
      for (int64_t column = 0; column < b.columns; ++column)
        sums[column] = Plus(sums[column], Times(factor, terms[column]));
    }
  }
}

}  // namespace

template <typename T>
void AddMatMul(MatrixView<const T> a, MatrixView<const T> b,
               MatrixView<T> product) {
  if constexpr (!std::is_integral_v<T>) {
    // BLAS counts in 32 bits, and refuses a stride below a row's length.
    if (std::max({a.rows, a.stride, b.stride, product.stride}) <=
            std::numeric_limits<blasint>::max() &&
        a.stride >= std::max<int64_t>(a.columns, 1) &&
        std::min(b.stride, product.stride) >= std::max<int64_t>(b.columns, 1))
      return AddByBlas(a, b, product);
  }
  AddByLoops(a, b, product);
}

template void AddMatMul(MatrixView<const double>, MatrixView<const double>,
                        MatrixView<double>);
template void AddMatMul(MatrixView<const int32_t>, MatrixView<const int32_t>,
                        MatrixView<int32_t>);
template void AddMatMul(MatrixView<const int64_t>, MatrixView<const int64_t>,
                        MatrixView<int64_t>);
template void AddMatMul(MatrixView<const Complex64>,
                        MatrixView<const Complex64>, MatrixView<Complex64>);
template void AddMatMul(MatrixView<const Complex128>,
                        MatrixView<const Complex128>, MatrixView<Complex128>);

}  // namespace stepscope
