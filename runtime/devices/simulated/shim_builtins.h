// The part of CUDA C++ that generated kernels may use, for the host's compiler.
// It follows shim_grid.h. __shared__ is defined anew for each kernel.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_BUILTINS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_BUILTINS_H_

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

#define SHIM_PAIR(Name, T)               \
  struct __align__(2 * sizeof(T)) Name { \
    T x, y;                              \
  };                                     \
  inline Name make_##Name(T x, T y) { return {x, y}; }
#define SHIM_QUAD(Name, T)               \
  struct __align__(4 * sizeof(T)) Name { \
    T x, y, z, w;                        \
  };                                     \
  inline Name make_##Name(T x, T y, T z, T w) { return {x, y, z, w}; }

SHIM_PAIR(float2, float)
SHIM_PAIR(double2, double)
SHIM_PAIR(int2, int)
SHIM_PAIR(uint2, unsigned)
SHIM_QUAD(float4, float)
SHIM_QUAD(int4, int)
SHIM_QUAD(uint4, unsigned)

namespace shim {

// A source outside the thread's group of `width` lanes gives the thread's own
// value.
template <typename T>
T Shuffle(unsigned mask, T value, unsigned source, unsigned width,
          const void* site) {
  static_assert(__is_arithmetic(T) && (sizeof(T) == 4 || sizeof(T) == 8));
  const unsigned lane = threadIdx.x % kWarpSize;
  Bits bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits =
      Exchange(mask, bits, source > (lane | (width - 1)) ? lane : source, site);
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace shim

inline void __syncthreads() {
  shim::Wait(shim::State::kWaitsForBlock, __builtin_return_address(0));
}

inline void __syncwarp(unsigned mask = ~0U) {
  shim::Exchange(mask, 0, 0, __builtin_return_address(0));
}

// As in CUDA, a narrow integer is promoted to an int.
template <typename T>
auto __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  const unsigned group = threadIdx.x % shim::kWarpSize & -width;
  return shim::Shuffle(mask, +value, group | (source & (width - 1)), width,
                       __builtin_return_address(0));
}

template <typename T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return shim::Shuffle(mask, +value, threadIdx.x % shim::kWarpSize + delta,
                       width, __builtin_return_address(0));
}

template <typename T>
auto __shfl_xor_sync(unsigned mask, T value, int lanes, int width = 32) {
  return shim::Shuffle(mask, +value, threadIdx.x % shim::kWarpSize ^ lanes,
                       width, __builtin_return_address(0));
}

// Only one thread runs at a time, so these need no care.
inline void __threadfence() {}

inline unsigned atomicAdd(unsigned* address, unsigned value) {
  return (*address += value) - value;
}

inline unsigned atomicInc(unsigned* address, unsigned most) {
  const unsigned old = *address;
  *address = old >= most ? 0 : old + 1;
  return old;
}

template <typename T>
T __ldg(const T* address) {
  return *address;
}

template <typename T>
T __ldcg(const T* address) {
  return *address;
}

inline unsigned __umulhi(unsigned a, unsigned b) {
  return shim::Bits{a} * b >> 32;
}

#define SHIM_CAST(name, From, To) \
  inline To name(From value) { return __builtin_bit_cast(To, value); }

SHIM_CAST(__float_as_int, float, int)
SHIM_CAST(__float_as_uint, float, unsigned)
SHIM_CAST(__int_as_float, int, float)
SHIM_CAST(__uint_as_float, unsigned, float)
SHIM_CAST(__double_as_longlong, double, long long)
SHIM_CAST(__longlong_as_double, long long, double)

// Each declares the C library's two functions, and C++'s overload for floats.
#define SHIM_UNARY(name)           \
  extern "C" double name(double);  \
  extern "C" float name##f(float); \
  inline float name(float x) { return name##f(x); }
#define SHIM_BINARY(name)                 \
  extern "C" double name(double, double); \
  extern "C" float name##f(float, float); \
  inline float name(float x, float y) { return name##f(x, y); }

// clang-format off
SHIM_UNARY(acos) SHIM_UNARY(acosh) SHIM_UNARY(asin) SHIM_UNARY(asinh)
SHIM_UNARY(atan) SHIM_UNARY(atanh) SHIM_UNARY(cbrt) SHIM_UNARY(ceil)
SHIM_UNARY(cos) SHIM_UNARY(cosh) SHIM_UNARY(erf) SHIM_UNARY(erfc)
SHIM_UNARY(exp) SHIM_UNARY(exp2) SHIM_UNARY(expm1) SHIM_UNARY(fabs)
SHIM_UNARY(floor) SHIM_UNARY(lgamma) SHIM_UNARY(log) SHIM_UNARY(log10)
SHIM_UNARY(log1p) SHIM_UNARY(log2) SHIM_UNARY(nearbyint) SHIM_UNARY(rint)
SHIM_UNARY(round) SHIM_UNARY(sin) SHIM_UNARY(sinh) SHIM_UNARY(sqrt)
SHIM_UNARY(tan) SHIM_UNARY(tanh) SHIM_UNARY(tgamma) SHIM_UNARY(trunc)
SHIM_BINARY(atan2) SHIM_BINARY(copysign) SHIM_BINARY(fmax) SHIM_BINARY(fmin)
SHIM_BINARY(fmod) SHIM_BINARY(hypot) SHIM_BINARY(nextafter) SHIM_BINARY(pow)
SHIM_BINARY(remainder)
    // clang-format on

    extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);
extern "C" void sincos(double, double*, double*);
extern "C" void sincosf(float, float*, float*);
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline float __fdividef(float x, float y) { return x / y; }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }

#define SHIM_CLASS(name)                                    \
  inline bool name(float x) { return __builtin_##name(x); } \
  inline bool name(double x) { return __builtin_##name(x); }

SHIM_CLASS(isfinite)
SHIM_CLASS(isinf)
SHIM_CLASS(isnan)
SHIM_CLASS(signbit)

#define SHIM_ORDER(T)                              \
  inline T min(T a, T b) { return a < b ? a : b; } \
  inline T max(T a, T b) { return a < b ? b : a; }

SHIM_ORDER(int)
SHIM_ORDER(unsigned)
SHIM_ORDER(long long)
SHIM_ORDER(unsigned long long)

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_BUILTINS_H_
