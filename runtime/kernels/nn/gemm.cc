#include "runtime/kernels/nn/gemm.h"

#include <Eigen/Core>
#include <type_traits>

namespace stepscope {
namespace {

template <typename T>
auto ToEigen(MatrixView<T> view) {
  using Matrix = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic,
                               Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<
      std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>,
      Eigen::Unaligned, Eigen::OuterStride<>>(
      view.data, view.rows, view.columns, Eigen::OuterStride<>(view.stride));
}

}  // namespace

template <typename T>
void AddMatMul(MatrixView<const T> a, MatrixView<const T> b,
               MatrixView<T> product) {
  if constexpr (std::is_integral_v<T>) {
    // Unsigned, because overflow is undefined in Eigen's signed loops.
    using Unsigned = std::make_unsigned_t<T>;
    for (int64_t row = 0; row < a.rows; ++row) {
      T* sums = product.data + row * product.stride;
      for (int64_t k = 0; k < a.columns; ++k) {
        const auto factor = static_cast<Unsigned>(a.data[row * a.stride + k]);
        const T* terms = b.data + k * b.stride;
        for (int64_t column = 0; column < b.columns; ++column)
          sums[column] = static_cast<T>(sums[column] + factor * terms[column]);
      }
    }
  } else {
    ToEigen(product).noalias() += ToEigen(a) * ToEigen(b);
  }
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
