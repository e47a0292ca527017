// Quotients and remainders.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// The lowest integer over -1 overflows, and traps on x86 even for a remainder.
template <typename T>
bool IsMinusOne(T y) {
  return std::is_signed_v<T> && y == static_cast<T>(-1);
}

// Rounds an integer towards zero.
template <typename T>
T Quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return IsMinusOne(y) ? Negated(x) : static_cast<T>(x / y);
  } else {
    return x / y;
  }
}

// Has the sign of x.
template <typename T>
T Remainder(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return IsMinusOne(y) ? T{0} : static_cast<T>(x % y);
  } else {
    return std::fmod(x, y);
  }
}

// Whether the quotient that left this remainder was rounded up.
template <typename T>
bool WasRoundedUp(T remainder, T y) {
  return remainder != 0 && (remainder > 0) != (y > 0);
}

struct Division {
  static constexpr int kWeight = 2;

  template <typename T>
  static absl::Status CheckIntegers(const Tensor& y) {
    const absl::Span<const T> divisors = y.values<T>();
    const auto* zero = std::ranges::find(divisors, T{0});
    if (zero == divisors.end()) return absl::OkStatus();
    return InvalidArgument("integer division by zero, at element ",
                           zero - divisors.begin(), " of the divisor");
  }
};

struct Div : Division {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::div;
  template <typename T>
  static T Apply(T x, T y) {
    return Quotient(x, y);
  }
};

struct RealDiv : Div {
  static constexpr auto kTypes = kWideFields;
};

struct DivNoNan : Division {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::div_no_nan;
  template <typename T>
  static T Apply(T x, T y) {
    return y == T{0} ? T{0} : x / y;
  }
};

struct TruncateDiv : Division {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::truncate_div;
  template <typename T>
  static T Apply(T x, T y) {
    if constexpr (std::is_integral_v<T>) {
      return Quotient(x, y);
    } else {
      return std::trunc(x / y);
    }
  }
};

struct FloorDiv : Division {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::floor_div;
  template <typename T>
  static T Apply(T x, T y) {
    if constexpr (std::is_integral_v<T>) {
      return Minus<T>(Quotient(x, y), WasRoundedUp(Remainder(x, y), y) ? 1 : 0);
    } else {
      return Floored(x / y);
    }
  }
};

struct Mod : Division {
  static constexpr auto kTypes = kWideFloats + kIndexTypes;
  static constexpr int kWeight = 10;
  template <typename T>
  static T Apply(T x, T y) {
    return Remainder(x, y);
  }
};

struct FloorMod : Division {
  static constexpr auto kTypes = kWideReals;
  static constexpr int kWeight = 10;
  template <typename T>
  static T Apply(T x, T y) {
    const T remainder = Remainder(x, y);
    return WasRoundedUp(remainder, y) ? Plus(remainder, y) : remainder;
  }
};

struct Xdivy {
  static constexpr auto kTypes = kWideFields;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x, T y) {
    return x == T{0} ? x : x / y;
  }
};

const OpRegistration kOps = {
    BinaryOp<Xdivy>("Xdivy"),
    BinaryOp<Mod>("TruncateMod"),
    BinaryOp<Div>("Div").With(op_traits::kDivision),
    BinaryOp<RealDiv>("RealDiv").With(op_traits::kDivision),
    BinaryOp<DivNoNan>("DivNoNan"),
    BinaryOp<TruncateDiv>("TruncateDiv"),
    BinaryOp<FloorDiv>("FloorDiv"),
    BinaryOp<Mod>("Mod"),
    BinaryOp<FloorMod>("FloorMod"),
};

}  // namespace
}  // namespace stepscope
