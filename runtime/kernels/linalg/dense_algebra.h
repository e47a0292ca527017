// Solves and factorises one dense matrix. Eigen's decompositions are slow to
// compile, so they exist for float64 and complex128 only, behind this
// interface.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_DENSE_ALGEBRA_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_DENSE_ALGEBRA_H_

#include <cstddef>
#include <cstdint>

namespace stepscope {

// Row-major elements of the algebra's type. A vector is one row.
template <typename Byte>
struct MatrixBytes {
  Byte* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
};
using MatrixIn = MatrixBytes<const std::byte>;
using MatrixOut = MatrixBytes<std::byte>;

// Thread-safe. The caller sizes the outputs. Only Determinant, Qr and Svd take
// an empty matrix. Any method may throw std::bad_alloc.
class DenseAlgebra {
 public:
  // No method holds more than this many copies of its inputs and outputs.
  static constexpr int kWorkingCopies = 3;

  virtual ~DenseAlgebra() = default;

  // Reads the lower triangle. Gives NaN unless `a` is positive definite.
  virtual void Cholesky(MatrixIn a, MatrixOut lower) const = 0;

  // Solves a x = b, or inverts `a` if `b` has no data. False if `a` is
  // singular.
  virtual bool Solve(MatrixIn a, bool adjoint, MatrixIn b,
                     MatrixOut x) const = 0;
  virtual void SolveTriangular(MatrixIn a, bool lower, bool adjoint, MatrixIn b,
                               MatrixOut x) const = 0;

  // The determinant is sign * exp(log_size). If `log_size` has no data, `sign`
  // gets the determinant itself.
  virtual void Determinant(MatrixIn a, MatrixOut sign,
                           MatrixOut log_size) const = 0;

  // `order` gets, for each row of the factors, the row of `a` that it stands
  // for. False if `a` is singular.
  virtual bool Lu(MatrixIn a, MatrixOut factors, int64_t* order) const = 0;
  virtual void Qr(MatrixIn a, MatrixOut q, MatrixOut r) const = 0;

  // The singular values are in descending order. Vectors are computed if `u` or
  // `v` has data. Gives NaN unless `a` is finite.
  virtual void Svd(MatrixIn a, MatrixOut values, MatrixOut u,
                   MatrixOut v) const = 0;

  // Reads the lower triangle. The eigenvalues are in ascending order. Vectors
  // are computed if `vectors` has data. False if the iteration does not
  // converge.
  virtual bool SelfAdjointEig(MatrixIn a, MatrixOut values,
                              MatrixOut vectors) const = 0;
};

const DenseAlgebra& RealAlgebra();
const DenseAlgebra& ComplexAlgebra();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_DENSE_ALGEBRA_H_
