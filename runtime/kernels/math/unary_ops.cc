// Signs, roots, rounding and classification of one operand.

#include <cmath>
#include <complex>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Neg {
  static constexpr auto kTypes = kWideFields + kSignedTypes;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::neg;
  template <typename T>
  static T Apply(T x) {
    return Negated(x);
  }
};

struct Abs {
  static constexpr auto kTypes = kWideFloats + kSignedTypes;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::abs;
  template <typename T>
  static T Apply(T x) {
    if constexpr (std::is_integral_v<T>) {
      return x < 0 ? Negated(x) : x;
    } else {
      return std::abs(x);
    }
  }
};

struct Sign {
  static constexpr auto kTypes = kWideFields + kSignedTypes;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::sign;
  template <typename T>
  static T Apply(T x) {
    if constexpr (kIsComplex<T>) {
      return x == T{0} ? T{0} : x / std::abs(x);
    } else {
      return IsNotANumber(x) ? x : static_cast<T>((x > 0) - (x < 0));
    }
  }
};

struct Square {
  static constexpr auto kTypes = kWideNumbers;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::square;
  template <typename T>
  static T Apply(T x) {
    return Times(x, x);
  }
};

struct Sqrt {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::sqrt;
  static constexpr int kWeight = 2;
  template <typename T>
  static T Apply(T x) {
    return std::sqrt(x);
  }
};

struct Rsqrt {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::rsqrt;
  static constexpr int kWeight = 3;
  template <typename T>
  static T Apply(T x) {
    return T{1} / std::sqrt(x);
  }
};

struct Reciprocal {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::reciprocal;
  static constexpr int kWeight = 2;
  template <typename T>
  static T Apply(T x) {
    return T{1} / x;
  }
};

struct Floor {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::floor;
  template <typename T>
  static T Apply(T x) {
    return Floored(x);
  }
};

struct Ceil {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::ceil;
  template <typename T>
  static T Apply(T x) {
    return -Floored(-x);
  }
};

// Ties go to the even neighbour.
struct Round {
  static constexpr auto kTypes = kWideFloats + kIndexTypes;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::round;
  template <typename T>
  static T Apply(T x) {
    if constexpr (std::is_integral_v<T>) {
      return x;
    } else {
      return Rounded(x);
    }
  }
};

struct IsNan {
  static constexpr auto kTypes = kWideFloats;
  template <typename T>
  static bool Apply(T x) {
    return std::isnan(x);
  }
};

struct IsInf {
  static constexpr auto kTypes = kWideFloats;
  template <typename T>
  static bool Apply(T x) {
    return std::isinf(x);
  }
};

struct IsFinite {
  static constexpr auto kTypes = kWideFloats;
  template <typename T>
  static bool Apply(T x) {
    return std::isfinite(x);
  }
};

constexpr std::string_view kPredicate = "(x: T) -> (y: bool)";

const OpRegistration kOps = {
    UnaryOp<Neg>("Neg").With(op_traits::kSelfInverse),
    UnaryOp<Abs>("Abs"),
    UnaryOp<Sign>("Sign"),
    UnaryOp<Square>("Square"),
    UnaryOp<Sqrt>("Sqrt"),
    UnaryOp<Rsqrt>("Rsqrt"),
    UnaryOp<Reciprocal>("Reciprocal"),
    UnaryOp<Reciprocal>("Inv"),
    UnaryOp<Floor>("Floor"),
    UnaryOp<Ceil>("Ceil"),
    UnaryOp<Round>("Round"),
    UnaryOp<Round>("Rint"),
    UnaryOp<IsNan>("IsNan", kPredicate),
    UnaryOp<IsInf>("IsInf", kPredicate),
    UnaryOp<IsFinite>("IsFinite", kPredicate),
};

}  // namespace
}  // namespace stepscope
