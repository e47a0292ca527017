// The LAPACK routines that the decompositions use, for double and Complex128.
// Matrices are column-major and not empty. Each routine runs on the calling
// thread, and throws std::bad_alloc if it has no room to work in.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LINALG_LAPACK_H_
#define STEPSCOPE_RUNTIME_KERNELS_LINALG_LAPACK_H_

#include <cstdint>

namespace stepscope {

template <typename T>
struct Lapack {
  // Overwrites the lower triangle. False unless `a` is positive definite.
  static bool Cholesky(int64_t size, T* a);

  // Leaves R in the upper triangle of `a`, and reflections below it.
  static void Reflect(int64_t rows, int64_t columns, T* a, T* scales);
  // Turns the reflections in the first `count` columns of `q` into Q.
  static void ExpandReflections(int64_t rows, int64_t columns, int64_t count,
                                T* q, const T* scales);

  // Destroys `a`. `u` has `left` columns, and the adjoint of V has `right`
  // rows. Both are 0 if no vectors are wanted. False if it does not converge.
  static bool Svd(int64_t rows, int64_t columns, T* a, double* values,
                  int64_t left, T* u, int64_t right, T* v_adjoint);

  // Reads the lower triangle of `a`, which becomes the vectors if they are
  // wanted. False if it does not converge.
  static bool Eig(int64_t size, T* a, double* values, bool with_vectors);
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LINALG_LAPACK_H_
