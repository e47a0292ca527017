// Functions that are defined by integrals: those of Dawson, Fresnel and Spence,
// and the exponential integral. Every dtype computes in float64.

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <ranges>
#include <utility>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/kernels/math/in_doubles.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

using std::numbers::pi;

// The integral of exp(rate t^2) from 0 to x, by its Taylor series.
template <typename Number>
Number GaussianIntegral(Number rate, double x) {
  Number sum = 0;
  Number power = 1;
  for (double n = 0; std::norm(power) > 1e-36 * std::norm(sum); ++n) {
    sum += power * (1 / (2 * n + 1));
    power *= rate * (x * x / (n + 1));
  }
  return sum * x;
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
  Complex above = z;
  Complex below = 1;
  for (int n = 10 + static_cast<int>(280 / (x * x)); n > 0; --n)
    below = std::exchange(above, z * above + n / 2.0 * below);
  return limit *
         (1.0 - std::polar(1 / std::sqrt(pi), pi / 2 * x * x) * below / above);
}
double FresnelCos(double x) { return Fresnel(x).real(); }
double FresnelSin(double x) { return Fresnel(x).imag(); }

// The dilogarithm of 1 - x. Two reflections bring x into [1/2, 1].
double Spence(double x) {
  if (!(x >= 0)) return NAN;
  if (x == 0) return pi * pi / 6;
  if (x > 1) return -Spence(1 / x) - std::log(x) * std::log(x) / 2;
  // A series in the logarithm, whose coefficients are B(2n) / (2n + 1)! for the
  // Bernoulli numbers B.
  static constexpr auto kCoefficients = [] {
    std::array terms = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                        5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
    double factorial = 1;
    for (int n = 1; double& term : terms) {
      factorial *= 2 * n * (2 * n + 1);
      term /= factorial;
      ++n;
    }
    return terms;
  }();
  const double u = -std::log1p(-std::min(x, 1 - x));
  double sum = 0;
  for (const double coefficient : std::views::reverse(kCoefficients))
    sum = (sum + coefficient) * u * u;
  sum = u * (1 - u / 4 + sum);
  return x < 0.5 ? pi * pi / 6 - std::log(x) * std::log1p(-x) - sum : sum;
}

double Expint(double x) {
  if (!(x >= 0)) return NAN;
  if (x == 0) return -INFINITY;
  return x > 717 ? INFINITY : std::expint(x);
}

const OpRegistration kOps = {
    OfOne<Dawson>("Dawsn"),          OfOne<Expint>("Expint"),
    OfOne<FresnelCos>("FresnelCos"), OfOne<FresnelSin>("FresnelSin"),
    OfOne<Spence>("Spence"),
};

}  // namespace
}  // namespace stepscope
