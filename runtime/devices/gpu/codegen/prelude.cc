#include "runtime/devices/gpu/codegen/prelude.h"

#include <array>
#include <ranges>
#include <string_view>

#include "absl/strings/match.h"

namespace stepscope {
namespace {

struct Definition {
  // Text that contains this needs the definition.
  std::string_view use;
  std::string_view text;
};

// A definition only uses those before it.
constexpr auto kDefinitions = std::to_array<Definition>({
    {"INLINE", "#define INLINE __device__ __forceinline__\n"},
    {"Pack<", R"(
template <typename T, int N>
struct alignas(sizeof(T) * N) Pack { T at[N]; };
)"},
    {"Least(", R"(
template <typename T>
INLINE T Least(T x, long long y) { return x < (T)y ? x : (T)y; }
)"},
    // The compiler would drop an addition of -0 that was not in assembly.
    {"Flush(", R"(
INLINE float Flush(float x) {
#ifdef __CUDA_ARCH__
  asm("add.rn.ftz.f32 %0, %0, 0f80000000;" : "+f"(x));
  return x;
#else
  const unsigned kept = fabsf(x) < 1.17549435e-38f ? 0x80000000u : ~0u;
  return __uint_as_float(__float_as_uint(x) & kept);
#endif
}
INLINE double Flush(double x) {
  return fabs(x) < 2.2250738585072014e-308 ? copysign(0.0, x) : x;
}
)"},
    // Of two zeros these may give either, as a reduction in any order may.
    {"JoinLarger(", R"(
INLINE float JoinLarger(float x, float y) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("max.ftz.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
  return x;
#else
  return Flush(x < y || y != y ? y : x);
#endif
}
)"},
    {"JoinSmaller(", R"(
INLINE float JoinSmaller(float x, float y) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("min.ftz.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
  return x;
#else
  return Flush(y < x || y != y ? y : x);
#endif
}
)"},
    {"Negate(", R"(
INLINE float Negate(float x) {
  return __uint_as_float(__float_as_uint(x) ^ 0x80000000u);
}
INLINE double Negate(double x) { return -x; }
)"},
    {"Magnitude(", R"(
INLINE float Magnitude(float x) {
  return __uint_as_float(__float_as_uint(x) & 0x7fffffffu);
}
INLINE double Magnitude(double x) { return fabs(x); }
)"},
    // The divisor lies in [1, 2], where the quick division is within 2 ulp.
    {"Logistic(", R"(
INLINE float Logistic(bool is_positive, float decay) {
  return __fdividef(is_positive ? 1.0f : decay, 1 + decay);
}
INLINE double Logistic(bool is_positive, double decay) {
  return (is_positive ? 1.0 : decay) / (1 + decay);
}
)"},
    {"Add(", R"(
INLINE long long Add(unsigned long long x, unsigned long long y) { return x + y; }
)"},
    {"Subtract(", R"(
INLINE long long Subtract(unsigned long long x, unsigned long long y) { return x - y; }
)"},
    {"Multiply(", R"(
INLINE long long Multiply(unsigned long long x, unsigned long long y) { return x * y; }
)"},
    // A thread whose result is discarded may divide by zero.
    {"Quotient(", R"(
INLINE long long Quotient(long long x, long long y) {
  return y == 0 || y == -1 ? Multiply(x, y) : x / y;
}
)"},
    {"Remainder(", R"(
INLINE long long Remainder(long long x, long long y) {
  return y == 0 || y == -1 ? 0 : x % y;
}
)"},
    {"Power(", R"(
INLINE long long Power(long long x, long long y) {
  long long power = 1;
  for (; y > 0; y >>= 1, x = Multiply(x, x)) power = y & 1 ? Multiply(power, x) : power;
  return power;
}
)"},
    {"ToInt32(", R"(
template <typename T>
INLINE int ToInt32(T x) { return (int)(fabs(x) < 0x1p31f ? x : -0x1p31f); }
)"},
    {"ToInt64(", R"(
template <typename T>
INLINE long long ToInt64(T x) {
  return (long long)(fabs(x) < 0x1p63f ? x : -0x1p63f);
}
)"},
    {"FromFloat16(", R"(
INLINE float FromFloat16(unsigned short bits) {
#ifdef __CUDA_ARCH__
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
#else
  return __builtin_bit_cast(_Float16, bits);
#endif
}
)"},
    {"ToFloat16(", R"(
INLINE unsigned short ToFloat16(float x) {
#ifdef __CUDA_ARCH__
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  return __builtin_bit_cast(unsigned short, (_Float16)x);
#endif
}
)"},
    {"FromBFloat16(", R"(
INLINE float FromBFloat16(unsigned bits) { return __uint_as_float(bits << 16); }
)"},
    {"ToBFloat16(", R"(
INLINE unsigned short ToBFloat16(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fffu : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
#endif
}
)"},
    {"ToTf32(", R"(
INLINE float ToTf32(float x) {
  const unsigned bits = __float_as_uint(x), size = bits & 0x7fffffffu;
  if (size >= 0x7f800000u) return x;
  return __uint_as_float((size >= 0x7f7ff000u ? bits : bits + 0x1000u) & ~0x1fffu);
}
)"},
    // The next five follow ops/portable/philox.h and distributions.h.
    {"DrawUniform(", R"(
INLINE Pack<float, 4> DrawUniform(unsigned long long key, unsigned long long low,
                                  unsigned long long high, unsigned long long block) {
  low += block;
  high += low < block;
  unsigned a = low, b = low >> 32, c = high, d = high >> 32, k0 = key, k1 = key >> 32;
#pragma unroll
  for (int i = 0; i < 10; ++i, k0 += 0x9E3779B9u, k1 += 0xBB67AE85u) {
    const unsigned long long first = 0xD2511F53ull * a, second = 0xCD9E8D57ull * c;
    a = (unsigned)(second >> 32) ^ b ^ k0;
    b = second;
    c = (unsigned)(first >> 32) ^ d ^ k1;
    d = first;
  }
  const auto unit = [](unsigned word) {
    return __uint_as_float((word & 0x7fffffu) | 0x3f800000u) - 1;
  };
  return {{unit(a), unit(b), unit(c), unit(d)}};
}
)"},
    {"BoxMuller(", R"(
INLINE void BoxMuller(float& x, float& y) {
  const float radius = sqrtf(-2 * logf(fmaxf(x, 1e-7f)));
  const float angle = (float)(6.283185307179586 * y);
  x = radius * sinf(angle);
  y = radius * cosf(angle);
}
)"},
    {"DrawNormal(", R"(
INLINE Pack<float, 4> DrawNormal(unsigned long long key, unsigned long long low,
                                 unsigned long long high, unsigned long long block) {
  Pack<float, 4> group = DrawUniform(key, low, high, block);
  BoxMuller(group.at[0], group.at[1]);
  BoxMuller(group.at[2], group.at[3]);
  return group;
}
)"},
    {"DrawTruncated(", R"(
INLINE Pack<float, 4> DrawTruncated(unsigned long long key, unsigned long long low,
                                    unsigned long long high, unsigned long long group) {
  Pack<float, 4> kept = {};
  int count = 0;
  for (unsigned long long block = group * 256; count < 4; ++block) {
    const Pack<float, 4> drawn = DrawNormal(key, low, high, block);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (count == 4 || !(fabsf(drawn.at[i]) < 2)) continue;
      kept = Pack<float, 4>{{kept.at[1], kept.at[2], kept.at[3], drawn.at[i]}};
      ++count;
    }
  }
  return kept;
}
)"},
    {"Sample(", R"(
INLINE float Sample(Pack<float, 4> group, int i) {
  return i == 0 ? group.at[0] : i == 1 ? group.at[1] : i == 2 ? group.at[2] : group.at[3];
}
)"},
});

}  // namespace

std::string WithPrelude(std::string kernel) {
  for (const Definition& definition : std::views::reverse(kDefinitions)) {
    if (absl::StrContains(kernel, definition.use))
      kernel.insert(0, definition.text);
  }
  // A value whose readers all lie in a padding leaves unused variables behind.
  return "#pragma nv_diag_suppress 177, 550\n" + kernel;
}

}  // namespace stepscope
