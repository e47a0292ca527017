// The inverse trigonometric functions, and the hyperbolic ones other than tanh.

#include <cmath>
#include <complex>

#include "runtime/kernels/math/elementwise.h"

namespace stepscope {
namespace {

// `kFunction` is a generic lambda, as the library's overloads have no one
// address.
template <auto kFunction>
struct FromLibrary {
  static constexpr auto kTypes = kWideFields;
  static constexpr int kWeight = 20;
  template <typename T>
  static T Apply(T x) {
    return kFunction(x);
  }
};

constexpr auto kAsin = [](auto x) { return std::asin(x); };
constexpr auto kAcos = [](auto x) { return std::acos(x); };
constexpr auto kAtan = [](auto x) { return std::atan(x); };
constexpr auto kSinh = [](auto x) { return std::sinh(x); };
constexpr auto kCosh = [](auto x) { return std::cosh(x); };
constexpr auto kAsinh = [](auto x) { return std::asinh(x); };
constexpr auto kAcosh = [](auto x) { return std::acosh(x); };
constexpr auto kAtanh = [](auto x) { return std::atanh(x); };

const OpRegistration kOps = {
    UnaryOp<FromLibrary<kAsin>>("Asin"),
    UnaryOp<FromLibrary<kAcos>>("Acos"),
    UnaryOp<FromLibrary<kAtan>>("Atan"),
    UnaryOp<FromLibrary<kSinh>>("Sinh"),
    UnaryOp<FromLibrary<kCosh>>("Cosh"),
    UnaryOp<FromLibrary<kAsinh>>("Asinh"),
    UnaryOp<FromLibrary<kAcosh>>("Acosh"),
    UnaryOp<FromLibrary<kAtanh>>("Atanh"),
};

}  // namespace
}  // namespace stepscope
