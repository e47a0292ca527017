#include "runtime/kernels/linalg/lapack.h"

#include <algorithm>
#include <complex>
#include <new>
#include <type_traits>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace stepscope {
namespace {

// LAPACK counts its workspace, which is a few times this, in 32 bits.
constexpr int64_t kMaxElements = int64_t{1} << 28;

// LAPACKE would refuse a NaN, which must spread instead.
[[maybe_unused]] const bool kPassesNan = [] {
  LAPACKE_set_nancheck(0);
  return true;
}();

// Calls the real or the complex routine, and returns whether it succeeded.
template <typename T, typename Real, typename Complex, typename... Arguments>
bool Call(int64_t elements, Real real, Complex complex,
          Arguments... arguments) {
  if (elements > kMaxElements) throw std::bad_alloc();
  lapack_int outcome = 0;
  if constexpr (std::is_same_v<T, double>) {
    outcome = real(LAPACK_COL_MAJOR, arguments...);
  } else {
    outcome = complex(LAPACK_COL_MAJOR, arguments...);
  }
  if (outcome == LAPACK_WORK_MEMORY_ERROR) throw std::bad_alloc();
  return outcome == 0;
}

}  // namespace

template <typename T>
bool Lapack<T>::Cholesky(int64_t size, T* a) {
  return Call<T>(size, LAPACKE_dpotrf, LAPACKE_zpotrf, 'L', size, a, size);
}

template <typename T>
void Lapack<T>::Reflect(int64_t rows, int64_t columns, T* a, T* scales) {
  Call<T>(rows * columns, LAPACKE_dgeqrf, LAPACKE_zgeqrf, rows, columns, a,
          rows, scales);
}

template <typename T>
void Lapack<T>::ExpandReflections(int64_t rows, int64_t columns, int64_t count,
                                  T* q, const T* scales) {
  Call<T>(rows * columns, LAPACKE_dorgqr, LAPACKE_zungqr, rows, columns, count,
          q, rows, scales);
}

template <typename T>
bool Lapack<T>::Svd(int64_t rows, int64_t columns, T* a, double* values,
                    int64_t left, T* u, int64_t right, T* v_adjoint) {
  const char job = left == 0                          ? 'N'
                   : left == rows && right == columns ? 'A'
                                                      : 'S';
  return Call<T>(std::max({rows * columns, rows * left, right * columns}),
                 LAPACKE_dgesdd, LAPACKE_zgesdd, job, rows, columns, a, rows,
                 values, u, rows, v_adjoint, std::max<int64_t>(right, 1));
}

template <typename T>
bool Lapack<T>::Eig(int64_t size, T* a, double* values, bool with_vectors) {
  return Call<T>(size * size, LAPACKE_dsyevd, LAPACKE_zheevd,
                 with_vectors ? 'V' : 'N', 'L', size, a, size, values);
}

template struct Lapack<double>;
template struct Lapack<std::complex<double>>;

}  // namespace stepscope
