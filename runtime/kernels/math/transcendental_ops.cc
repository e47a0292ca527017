// Exponentials, logarithms, and trigonometric and error functions.

#include <cmath>
#include <complex>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Exp {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::exp;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    return std::exp(x);
  }
};

struct Expm1 {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::expm1;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    if constexpr (kIsComplex<T>) {
      // cos(b) - 1 is -2 sin^2(b / 2), which does not cancel near zero.
      const auto sine = std::sin(x.imag() / 2);
      return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * sine * sine,
              std::exp(x).imag()};
    } else {
      return std::expm1(x);
    }
  }
};

struct Log {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::log;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    return std::log(x);
  }
};

struct Log1p {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::log1p;
  static constexpr int kWeight = 5;
  template <typename T>
  static T Apply(T x) {
    if constexpr (kIsComplex<T>) {
      const T plain = std::log(T{1} + x);
      if (std::norm(x) > 0.25) return plain;
      // The sum has rounded away the low digits of a small real part.
      return {std::log1p(2 * x.real() + std::norm(x)) / 2, plain.imag()};
    } else {
      return std::log1p(x);
    }
  }
};

struct Sin {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::sin;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    return std::sin(x);
  }
};

struct Cos {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::cos;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    return std::cos(x);
  }
};

struct Tan {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::tan;
  static constexpr int kWeight = 16;
  template <typename T>
  static T Apply(T x) {
    return std::tan(x);
  }
};

struct Tanh {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::tanh;
  static constexpr int kWeight = 5;
  template <typename T>
  static T Apply(T x) {
    return std::tanh(x);
  }
};

struct Sigmoid {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::sigmoid;
  static constexpr int kWeight = 5;
  template <typename T>
  static T Apply(T x) {
    const bool is_positive = std::real(x) >= 0;
    const T decay = std::exp(is_positive ? -x : x);
    return (is_positive ? T{1} : decay) / (T{1} + decay);
  }
};

struct Erf {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::erf;
  static constexpr int kWeight = 8;
  template <typename T>
  static T Apply(T x) {
    return std::erf(x);
  }
};

struct Erfc {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::erfc;
  static constexpr int kWeight = 8;
  template <typename T>
  static T Apply(T x) {
    return std::erfc(x);
  }
};

const OpRegistration kOps = {
    UnaryOp<Exp>("Exp"),
    UnaryOp<Expm1>("Expm1"),
    UnaryOp<Log>("Log"),
    UnaryOp<Log1p>("Log1p"),
    UnaryOp<Sin>("Sin"),
    UnaryOp<Cos>("Cos"),
    UnaryOp<Tan>("Tan"),
    UnaryOp<Tanh>("Tanh").With(op_traits::kActivation),
    UnaryOp<Sigmoid>("Sigmoid").With(op_traits::kActivation),
    UnaryOp<Erf>("Erf"),
    UnaryOp<Erfc>("Erfc"),
};

}  // namespace
}  // namespace stepscope
