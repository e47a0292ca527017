// Limits Highway to the baseline, AVX2 and AVX-512. Every target compiles each
// loop again, and the others add nothing for float32. Include it before
// Highway.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_SIMD_TARGETS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_SIMD_TARGETS_H_

#define HWY_DISABLED_TARGETS                                           \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | \
   HWY_AVX10_2)

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_SIMD_TARGETS_H_
