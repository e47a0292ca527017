// Functions that are defined by integrals: those of Dawson, Fresnel and Spence,
// and the exponential integral. Every dtype computes in float64.

#include <cmath>
#include <complex>
#include <numbers>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

using std::numbers::pi;

// The integral of exp(rate t^2) from 0 to x, by its Taylor series.
template <typename Number>
Number GaussianIntegral(Number rate, double x) {
  Number sum = 0;
  Number power = x;
  for (double n = 0; std::abs(power) > 1e-18 * std::abs(sum); ++n) {
    sum += power / (2 * n + 1);
    power *= rate * x * x / (n + 1);
  }
  return std::isnan(x) ? x : sum;
}

double Dawson(double x) {
  if (!(std::abs(x) >= 6.5)) return std::exp(-x * x) * GaussianIntegral(1.0, x);
  // The terms of the asymptotic series fall for longer than this.
  double sum = 1;
  for (int n = 40; n > 0; --n) sum = 1 + sum * (n - 0.5) / x / x;
  return sum / x / 2;
}

// The cosine integral and the sine integral, as one complex number.
std::complex<double> Fresnel(double x) {
  using Complex = std::complex<double>;
  if (std::isnan(x)) return {x, x};
  if (std::abs(x) < 1.5) return GaussianIntegral(Complex(0, pi / 2), x);
  const Complex limit = Complex(1, 1) * std::copysign(0.5, x);
  // From here on, TensorFlow gives the limit.
  if (std::abs(x) > 36974) return limit;
  // Laplace's continued fraction for the complementary error function.
  const Complex z = Complex(1, -1) * std::abs(x) * std::sqrt(pi) / 2.0;
  Complex tail = z;
  for (int n = 130; n > 0; --n) tail = z + n / 2.0 / tail;
  return limit * (1.0 - std::polar(1 / std::sqrt(pi), pi / 2 * x * x) / tail);
}
double FresnelCos(double x) { return Fresnel(x).real(); }
double FresnelSin(double x) { return Fresnel(x).imag(); }

// The dilogarithm of 1 - x. Two reflections bring x into [1/2, 1].
double Spence(double x) {
  if (!(x >= 0)) return NAN;
  if (x == 0) return pi * pi / 6;
  if (x > 1) return -Spence(1 / x) - std::log(x) * std::log(x) / 2;
  const double z = std::min(x, 1 - x);
  double sum = 0;
  for (int n = 56; n > 0; --n) sum = (sum + 1.0 / n / n) * z;
  return x < 0.5 ? pi * pi / 6 - std::log(x) * std::log1p(-x) - sum : sum;
}

double Expint(double x) {
  if (!(x >= 0)) return NAN;
  if (x == 0) return -INFINITY;
  return x > 717 ? INFINITY : std::expint(x);
}

template <double (*kFunction)(double)>
struct InDoubles {
  static constexpr auto kTypes = kWideFloats;
  static constexpr int kWeight = 100;
  template <typename T>
  static T Apply(T x) {
    return static_cast<T>(kFunction(x));
  }
};

const OpRegistration kOps = {
    UnaryOp<InDoubles<Dawson>>("Dawsn"),
    UnaryOp<InDoubles<Expint>>("Expint"),
    UnaryOp<InDoubles<FresnelCos>>("FresnelCos"),
    UnaryOp<InDoubles<FresnelSin>>("FresnelSin"),
    UnaryOp<InDoubles<Spence>>("Spence"),
};

}  // namespace
}  // namespace stepscope
