// DenseAlgebra on LAPACK and Eigen. The LU decomposition is Eigen's, because
// LAPACK picks other complex pivots than TensorFlow; its products still run on
// BLAS. Everything is copied to one matrix type, to keep the build short.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_EIGEN_ALGEBRA_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_EIGEN_ALGEBRA_H_

#include <Eigen/LU>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/kernels/linalg/dense_algebra.h"
#include "runtime/kernels/linalg/lapack.h"

namespace stepscope {

template <typename T>
class EigenAlgebra final : public DenseAlgebra {
 public:
  void Cholesky(MatrixIn a, MatrixOut lower) const override {
    Matrix factor = Load(a);
    const bool valid = Lapack<T>::Cholesky(factor.rows(), factor.data());
    Store(lower, [&](int64_t i, int64_t j) {
      return j > i ? T() : valid ? factor(i, j) : T(kNan);
    });
  }

  bool Solve(MatrixIn a, bool adjoint, MatrixIn b, MatrixOut x) const override {
    const Eigen::PartialPivLU<Matrix> factors(Load(a, adjoint));
    const Matrix& lu = factors.matrixLU();
    // As in TensorFlow, a NaN makes the matrix singular only if it is the first
    // pivot.
    if (!(std::abs(lu(0, 0)) > 0) || (lu.diagonal().array() == T{0}).any())
      return false;
    const Matrix right = b.data != nullptr ? Load(b) : Identity(a.rows, a.rows);
    const Matrix solution = factors.solve(right);
    Store(x, solution);
    return true;
  }

  void SolveTriangular(MatrixIn a, bool lower, bool adjoint, MatrixIn b,
                       MatrixOut x) const override {
    const Matrix triangle = Load(a, adjoint);
    Matrix solution = Load(b);
    if (lower != adjoint) {
      triangle.template triangularView<Eigen::Lower>().solveInPlace(solution);
    } else {
      triangle.template triangularView<Eigen::Upper>().solveInPlace(solution);
    }
    Store(x, solution);
  }

  void Determinant(MatrixIn a, MatrixOut sign,
                   MatrixOut log_size) const override {
    T phase = 1;
    double logarithm = 0;
    if (a.rows > 0) {
      const Eigen::PartialPivLU<Matrix> factors(Load(a));
      phase = static_cast<double>(factors.permutationP().determinant());
      for (int64_t i = 0; i < a.rows; ++i) {
        const T pivot = factors.matrixLU()(i, i);
        logarithm += std::log(std::abs(pivot));
        if constexpr (std::is_same_v<T, double>) {
          phase *= pivot == 0 || std::isnan(pivot) ? pivot
                                                   : std::copysign(1.0, pivot);
        } else {
          phase *= pivot == 0.0 ? pivot : pivot / std::abs(pivot);
        }
      }
    }
    if (log_size.data == nullptr) phase *= std::exp(logarithm);
    Store(sign, [&](int64_t, int64_t) { return phase; });
    Store(log_size, [&](int64_t, int64_t) { return logarithm; });
  }

  bool Lu(MatrixIn a, MatrixOut packed, int64_t* order) const override {
    const Eigen::PartialPivLU<Matrix> factors(Load(a));
    Store(packed, factors.matrixLU());
    for (int64_t i = 0; i < a.rows; ++i)
      order[factors.permutationP().indices()[i]] = i;
    return !(factors.matrixLU().diagonal().array() == T{0}).any();
  }

  void Qr(MatrixIn a, MatrixOut q, MatrixOut r) const override {
    Matrix basis = Identity(q.rows, q.columns);
    if (a.rows > 0 && a.columns > 0) {
      Matrix factors = Load(a);
      std::vector<T> scales(std::min(a.rows, a.columns));
      Lapack<T>::Reflect(a.rows, a.columns, factors.data(), scales.data());
      Store(r,
            [&](int64_t i, int64_t j) { return j < i ? T() : factors(i, j); });
      basis.leftCols(scales.size()) = factors.leftCols(scales.size());
      Lapack<T>::ExpandReflections(q.rows, q.columns, std::ssize(scales),
                                   basis.data(), scales.data());
    }
    Store(q, basis);
  }

  void Svd(MatrixIn a, MatrixOut values, MatrixOut u,
           MatrixOut v) const override {
    if (a.rows == 0 || a.columns == 0) {
      for (const MatrixOut& basis : {u, v})
        Store(basis, [](int64_t i, int64_t j) { return i == j ? 1.0 : 0.0; });
      return;
    }
    Matrix matrix = Load(a);
    std::vector<double> found(values.columns);
    Matrix left(a.rows, u.data != nullptr ? u.columns : 0);
    Matrix right(v.data != nullptr ? v.columns : 0, a.columns);
    if (!matrix.allFinite() ||
        !Lapack<T>::Svd(a.rows, a.columns, matrix.data(), found.data(),
                        left.cols(), left.data(), right.rows(), right.data())) {
      for (const MatrixOut& output : {values, u, v})
        Store(output, [](int64_t, int64_t) { return kNan; });
      return;
    }
    Store(values, [&](int64_t, int64_t j) { return found[j]; });
    Store(u, left);
    Store(v, [&](int64_t i, int64_t j) {
      return Eigen::numext::conj(right(j, i));
    });
  }

  bool SelfAdjointEig(MatrixIn a, MatrixOut values,
                      MatrixOut vectors) const override {
    Matrix matrix = Load(a);
    std::vector<double> found(a.rows);
    // As in TensorFlow, a lone element is its own eigenvalue, even a NaN.
    matrix.template triangularView<Eigen::StrictlyUpper>().setZero();
    if ((a.rows > 1 && !matrix.allFinite()) ||
        !Lapack<T>::Eig(a.rows, matrix.data(), found.data(),
                        vectors.data != nullptr))
      return false;
    Store(values, [&](int64_t, int64_t j) { return found[j]; });
    Store(vectors, matrix);
    return true;
  }

 private:
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

  static constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  static Matrix Identity(int64_t rows, int64_t columns) {
    return Matrix::Identity(rows, columns);
  }

  // Only a square matrix can be loaded as its adjoint.
  static Matrix Load(MatrixIn from, bool adjoint = false) {
    Matrix matrix(from.rows, from.columns);
    const T* element = reinterpret_cast<const T*>(from.data);
    for (int64_t i = 0; i < from.rows; ++i) {
      for (int64_t j = 0; j < from.columns; ++j, ++element) {
        if (adjoint) {
          matrix(j, i) = Eigen::numext::conj(*element);
        } else {
          matrix(i, j) = *element;
        }
      }
    }
    return matrix;
  }

  // `at(i, j)` gives an element.
  template <typename At>
  static void Store(MatrixOut to, const At& at) {
    if (to.data == nullptr) return;
    T* element = reinterpret_cast<T*>(to.data);
    for (int64_t i = 0; i < to.rows; ++i) {
      for (int64_t j = 0; j < to.columns; ++j) *element++ = at(i, j);
    }
  }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_EIGEN_ALGEBRA_H_
