#include "runtime/kernels/math/conversion.h"

#include <array>

#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/float_loops.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 1;

// C++ leaves the result undefined if it does not fit.
template <typename To, typename From>
To FloatToInteger(From x) {
  if constexpr (std::is_same_v<To, uint64_t>) {
    if (x >= 0 && x < static_cast<From>(0x1p64)) return static_cast<To>(x);
  }
  using Signed =
      std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, int32_t>),
                         int32_t, int64_t>;
  constexpr auto kBottom = static_cast<From>(kLowest<Signed>);
  return static_cast<To>(
      static_cast<Signed>(x > kBottom && x < -kBottom ? x : kBottom));
}

template <typename To, typename From>
To Convert(From x) {
  if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return static_cast<To>(x);
  } else if constexpr (kIsComplex<From>) {
    return Convert<To>(x.real());
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(x));
  } else if constexpr (std::is_floating_point_v<From> &&
                       kIntegerTypes.Contains(kDTypeOf<To>)) {
    return FloatToInteger<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <typename To, typename From>
void ConvertAll(const void* input, void* output, int64_t count) {
  const auto* x = static_cast<const Stored<From>*>(input);
  auto* y = static_cast<Stored<To>*>(output);
  for (int64_t i = 0; i < count; ++i)
    y[i] = Convert<To>(static_cast<From>(x[i]));
}

template <typename From, typename... Tos>
UnaryLoop LoopFrom(Types<Tos...> /*types*/, DType to) {
  UnaryLoop loop = nullptr;
  ((loop = to == kDTypeOf<Tos> ? ConvertAll<Tos, From> : loop), ...);
  return loop;
}

template <typename... Ts>
UnaryLoop LoopAmong(Types<Ts...> types, DType from, DType to) {
  UnaryLoop loop = nullptr;
  ((loop = from == kDTypeOf<Ts> ? LoopFrom<Ts>(types, to) : loop), ...);
  return loop;
}

// Null if there is none.
UnaryLoop DirectLoop(DType from, DType to) {
  const FloatUnaryLoops& loops = BestFloatUnaryLoops();
  if (from == DType::kFloat32) {
    if (to == DType::kFloat16) return loops.to_float16;
    if (to == DType::kBFloat16) return loops.to_bfloat16;
  }
  if (to == DType::kFloat32) {
    if (from == DType::kFloat16) return loops.from_float16;
    if (from == DType::kBFloat16) return loops.from_bfloat16;
  }
  return LoopAmong(kWideNumbers + Types<bool>(), from, to);
}

}  // namespace

absl::StatusOr<Conversion> Conversion::Create(DType from, DType to) {
  if (const UnaryLoop loop = DirectLoop(from, to))
    return Conversion(loop, nullptr);
  const UnaryLoop first = DirectLoop(from, DType::kFloat32);
  const UnaryLoop second = DirectLoop(DType::kFloat32, to);
  if (first == nullptr || second == nullptr)
    return Unimplemented("there is no cast from ", from, " to ", to);
  return Conversion(first, second);
}

void Conversion::Run(IntraOpPool& pool, const Tensor& x, Tensor& y) const {
  const int64_t x_size = DTypeSize(x.dtype());
  const int64_t y_size = DTypeSize(y.dtype());
  pool.ParallelFor(
      x.num_elements(), kCyclesEach, [&](int64_t begin, int64_t end) {
        if (second_ == nullptr) {
          first_(x.bytes() + begin * x_size, y.mutable_bytes() + begin * y_size,
                 end - begin);
          return;
        }
        std::array<float, 1024> block;
        for (int64_t i = begin; i < end; i += std::ssize(block)) {
          const int64_t count = std::min<int64_t>(std::ssize(block), end - i);
          first_(x.bytes() + i * x_size, block.data(), count);
          second_(block.data(), y.mutable_bytes() + i * y_size, count);
        }
      });
}

absl::StatusOr<Tensor> Converted(const KernelContext& context, const Tensor& x,
                                 DType dtype) {
  if (x.dtype() == dtype) return x;
  ASSIGN_OR_RETURN(const Conversion conversion,
                   Conversion::Create(x.dtype(), dtype));
  ASSIGN_OR_RETURN(Tensor y, context.AllocateTemporary(dtype, x.shape()));
  conversion.Run(context.pool(), x, y);
  return y;
}

}  // namespace stepscope
