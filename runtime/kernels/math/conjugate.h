// The complex conjugate, for code that serves real and complex types alike.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_CONJUGATE_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_CONJUGATE_H_

#include <complex>

namespace stepscope {

// std::conj would make a real number complex.
template <typename T>
T Conjugate(T x) {
  return x;
}

template <typename T>
std::complex<T> Conjugate(std::complex<T> z) {
  return std::conj(z);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_CONJUGATE_H_
