// The gamma and Poisson distributions. Each sample has its own part of the
// stream, from which it draws until it accepts.

#include <cmath>
#include <limits>

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/random/draws.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Marsaglia and Tsang (2000). An alpha below 1 is raised by 1, and the sample
// then scaled down.
double DrawGamma(Philox& random, double alpha) {
  BackwardDraws<Uniform, double> uniform(random);
  if (std::abs(alpha - 1) < std::numeric_limits<double>::epsilon())
    return -std::log(1 - uniform());
  if (!(alpha > -2.0 / 3) || std::isinf(alpha)) return alpha > 0 ? alpha : NAN;
  BackwardDraws<Normal, double> normal(random);
  const double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
  const double c = 1.0 / 3 / std::sqrt(d);
  while (true) {
    const double x = normal();
    const double root = 1 + c * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform();
    if (u < 1 - 0.0331 * (x * x) * (x * x) ||
        std::log(u) < 0.5 * x * x + d * (1 - v + std::log(v)))
      return alpha < 1 ? d * v * std::pow(uniform(), 1 / alpha) : d * v;
  }
}

// Knuth's product for a low rate, and Hörmann's transformed rejection (1993)
// for a high one.
double DrawPoisson(Philox& random, double rate) {
  if (!std::isfinite(rate)) return rate;
  BackwardDraws<Uniform, double> uniform(random);
  if (rate < 10) {
    double count = 0;
    for (double product = uniform(); product > std::exp(-rate);
         product *= uniform())
      ++count;
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  const double scale = 1.1239 + 1.1328 / (b - 3.4);
  while (true) {
    const double u = uniform() - 0.5;
    const double v = uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    int sign = 0;
    if (std::log(v * scale / (a / (margin * margin) + b)) <=
        -rate + k * std::log(rate) - lgamma_r(k + 1, &sign))
      return k;
  }
}

enum class Law { kGamma, kPoisson };

// The last input holds the parameters. A stateful op appends their shape to the
// one that it is given.
template <Law kLaw, Seeding kSeeding>
absl::StatusOr<std::unique_ptr<Kernel>> Sampler(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const RandomSource source,
                   RandomSource::Create(spec, kSeeding, 1));
  const DType dtype =
      spec.attrs.Type(spec.attrs.Find("dtype") != nullptr ? "dtype" : "T");
  if (!kFloatTypes.Contains(dtype) &&
      (kLaw == Law::kGamma || !kIndexTypes.Contains(dtype)))
    return UnsupportedDType(dtype);
  return MakeClosureKernel([source, dtype](KernelContext& context) {
    const Tensor& given = context.input(context.num_inputs() - 1);
    if (!kRealTypes.Contains(given.dtype()))
      return UnsupportedDType(given.dtype());
    ASSIGN_OR_RETURN(Shape shape, ListedShape(Operands(context)));
    if (kSeeding == Seeding::kAttributes) shape.Append(given.shape().dims());
    RETURN_IF_ERROR(ParameterShape({given}, shape).status());
    Composition op(context);
    const Tensor parameters = op.Cast(given, DType::kFloat64);
    RETURN_IF_ERROR(op.status());
    ASSIGN_OR_RETURN(Tensor samples,
                     context.AllocateTemporary(DType::kFloat64, shape));
    const int64_t count = samples.num_elements();
    ASSIGN_OR_RETURN(const Philox start,
                     source.Reserve(context, count * kBlocksPerSample));
    const auto draw = kLaw == Law::kGamma ? DrawGamma : DrawPoisson;
    context.pool().ParallelFor(
        count, /*cycles_each=*/400, [&](int64_t begin, int64_t end) {
          // The stream has all samples of one parameter together.
          const int64_t each =
              count / std::max<int64_t>(parameters.num_elements(), 1);
          for (int64_t i = begin; i < end; ++i) {
            Philox random = start.Skipped(i * kBlocksPerSample);
            samples.mutable_data<
                double>()[i % each * parameters.num_elements() + i / each] =
                draw(random, parameters.data<double>()[i / each]);
          }
        });
    return op.Return({op.Cast(samples, dtype)});
  });
}

const OpRegistration kOps = {
    StatefulOp("RandomGamma", "(shape: S, alpha: T) -> (output: T)",
               "seed: int = 0; seed2: int = 0; S: type; T: type",
               Sampler<Law::kGamma, Seeding::kAttributes>),
    PureOp("StatelessRandomGammaV2",
           "(shape: T, seed: Tseed, alpha: dtype) -> (output: dtype)",
           "dtype: type; T: type; Tseed: type = int64",
           Sampler<Law::kGamma, Seeding::kSeed>, ShapeInFirstInput),
    PureOp("StatelessRandomGammaV3",
           "(shape: shape_dtype, key: uint64, counter: uint64, alg: int32, "
           "alpha: dtype) -> (output: dtype)",
           "dtype: type; shape_dtype: type = int32",
           Sampler<Law::kGamma, Seeding::kKeyAndCounter>, ShapeInFirstInput),
    StatefulOp("RandomPoisson", "(shape: S, rate: dtype) -> (output: dtype)",
               "seed: int = 0; seed2: int = 0; S: type; dtype: type",
               Sampler<Law::kPoisson, Seeding::kAttributes>),
    StatefulOp("RandomPoissonV2", "(shape: S, rate: R) -> (output: dtype)",
               "seed: int = 0; seed2: int = 0; S: type; R: type = float64; "
               "dtype: type = int64",
               Sampler<Law::kPoisson, Seeding::kAttributes>),
    PureOp("StatelessRandomPoisson",
           "(shape: T, seed: Tseed, lam: Rtype) -> (output: dtype)",
           "Rtype: type; dtype: type; T: type; Tseed: type = int64",
           Sampler<Law::kPoisson, Seeding::kSeed>, ShapeInFirstInput),
};

}  // namespace
}  // namespace stepscope
