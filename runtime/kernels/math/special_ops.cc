// Gamma, beta, zeta, Bessel and inverse error functions, from Eigen.
//
// Every dtype computes in float64. Eigen's float32 series lose several digits,
// and that of betainc never ends once a term has overflowed.

#include <cmath>
#include <limits>
#include <numbers>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/kernels/math/in_doubles.h"
#include "unsupported/Eigen/SpecialFunctions"

namespace stepscope {
namespace {

namespace special = Eigen::numext;

double Erfinv(double x) {
  return special::ndtri(0.5 * x + 0.5) / std::numbers::sqrt2;
}

bool IsWhole(double x) { return std::floor(x) == x; }

// The sum of (q + k)^-x over k = 0, 1, 2 and so on.
double Zeta(double x, double q) {
  // Eigen adds the terms with a negative base one by one, and there may be
  // 2^52. Their magnitudes are those of a stretch of another such sum.
  constexpr double kLongestWalk = 64;
  if (q < -kLongestWalk && !IsWhole(q) && x > 1 && IsWhole(x)) {
    const double fraction = q - std::floor(q);
    return special::zeta(x, fraction) +
           std::pow(-1, x) *
               (special::zeta(x, 1 - fraction) - special::zeta(x, 1 - q));
  }
  return special::zeta(x, q);
}

// Eigen's own would not go through the Zeta above.
double Polygamma(double n, double x) {
  if (n < 0 || !IsWhole(n)) return std::numeric_limits<double>::quiet_NaN();
  if (n == 0) return special::digamma(x);
  return std::pow(-1, n + 1) * std::exp(special::lgamma(n + 1)) *
         Zeta(n + 1, x);
}

// Only a scalar is broadcast.
absl::StatusOr<Shape> ShapeOfNonScalars(absl::Span<const Shape> inputs) {
  Shape shape = Shape::UnknownRank();
  bool all_are_scalars = true;
  for (const Shape& input : inputs) {
    if (input.has_rank() && input.rank() == 0) continue;
    all_are_scalars = false;
    ASSIGN_OR_RETURN(shape, MergeShapes(shape, input));
  }
  return all_are_scalars ? Shape() : shape;
}

absl::Status BetaincShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0], ShapeOfNonScalars(context.inputs));
  return absl::OkStatus();
}

absl::Status Betainc(KernelContext& context) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  const Tensor& x = context.input(2);
  ASSIGN_OR_RETURN(const Shape shape,
                   ShapeOfNonScalars({a.shape(), b.shape(), x.shape()}));
  ASSIGN_OR_RETURN(Tensor * z, context.AllocateOutput(0, x.dtype(), shape));
  return VisitDType(kWideFloats, x.dtype(), [&]<typename T>() {
    const auto at = [](const Tensor& input, int64_t i) -> double {
      return input.data<T>()[input.rank() == 0 ? 0 : i];
    };
    context.pool().ParallelFor(
        z->num_elements(), kCyclesPerByte * sizeof(double),
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            z->mutable_data<T>()[i] =
                static_cast<T>(special::betainc(at(a, i), at(b, i), at(x, i)));
          }
        });
    return absl::OkStatus();
  });
}

template <auto kFunction>
constexpr OpDefinition OfTwo(
    std::string_view name,
    std::string_view signature = "(a: T, x: T) -> (z: T)") {
  return BinaryOp<InDoubles<kFunction>>(name, signature);
}

const OpRegistration kOps = {
    OfOne<special::lgamma<double>>("Lgamma"),
    OfOne<special::digamma<double>>("Digamma"),
    OfOne<special::ndtri<double>>("Ndtri"),
    OfOne<Erfinv>("Erfinv"),
    OfOne<special::bessel_i0<double>>("BesselI0"),
    OfOne<special::bessel_i0e<double>>("BesselI0e"),
    OfOne<special::bessel_i1<double>>("BesselI1"),
    OfOne<special::bessel_i1e<double>>("BesselI1e"),
    OfOne<special::bessel_j0<double>>("BesselJ0"),
    OfOne<special::bessel_j1<double>>("BesselJ1"),
    OfOne<special::bessel_k0<double>>("BesselK0"),
    OfOne<special::bessel_k0e<double>>("BesselK0e"),
    OfOne<special::bessel_k1<double>>("BesselK1"),
    OfOne<special::bessel_k1e<double>>("BesselK1e"),
    OfOne<special::bessel_y0<double>>("BesselY0"),
    OfOne<special::bessel_y1<double>>("BesselY1"),
    OfTwo<special::igamma<double>>("Igamma"),
    OfTwo<special::igammac<double>>("Igammac"),
    OfTwo<special::igamma_der_a<double>>("IgammaGradA"),
    OfTwo<special::gamma_sample_der_alpha<double>>(
        "RandomGammaGrad", "(alpha: T, sample: T) -> (output: T)"),
    OfTwo<Polygamma>("Polygamma"),
    OfTwo<Zeta>("Zeta", "(x: T, q: T) -> (z: T)"),
    {.name = "Betainc",
     .signature = "(a: T, b: T, x: T) -> (z: T)",
     .attrs = "T: type",
     .shape = BetaincShape,
     .cost = FlopsPerOutput<1>,
     .cpu = FromFunction<Betainc>},
};

}  // namespace
}  // namespace stepscope
