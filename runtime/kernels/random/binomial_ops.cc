// The binomial distribution. Each sample has its own part of the stream.

#include <cmath>

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/random/draws.h"
#include "runtime/kernels/random/generator_state.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

double LogFactorial(double n) {
  int sign = 0;
  return lgamma_r(n + 1, &sign);
}

// Counts the geometric waits between successes that fit into the trials.
double FewSuccesses(Philox random, double trials, double p) {
  BackwardDraws<Uniform, double> uniform(random);
  const auto wait = [&] {
    return std::ceil(std::log(uniform()) / std::log1p(-p));
  };
  int64_t successes = 0;
  for (double used = wait(); used <= trials;) {
    ++successes;
    used += wait();
  }
  return static_cast<double>(successes);
}

// Hörmann's transformed rejection (1993).
double ManySuccesses(Philox random, double trials, double p) {
  BackwardDraws<Uniform, double> uniform(random);
  const double spread = std::sqrt(trials * p * (1 - p));
  const double b = 1.15 + 2.53 * spread;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  const double mode = std::floor((trials + 1) * p);
  const auto log_mass = [&](double k) {
    return k * std::log(p / (1 - p)) - LogFactorial(k) -
           LogFactorial(trials - k);
  };
  while (true) {
    const double u = uniform() - 0.5;
    const double v = uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + trials * p + 0.5);
    if (margin >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    if (k < 0 || k > trials) continue;
    if (std::log(v * (2.83 + 5.1 / b) * spread / (a / (margin * margin) + b)) <=
        log_mass(k) - log_mass(mode))
      return k;
  }
}

double DrawBinomial(const Philox& start, int64_t index, double trials,
                    double p) {
  if (trials <= 0 || p <= 0) return 0;
  if (p >= 1 || !std::isfinite(trials)) return trials;
  if (std::isnan(p)) return p;
  if (p > 0.5) return trials - DrawBinomial(start, index, trials, 1 - p);
  // TensorFlow's shares of the stream.
  constexpr uint64_t kBlocksForFew = 42;
  return trials * p < 10
             ? FewSuccesses(start.Skipped(index * kBlocksForFew), trials, p)
             : ManySuccesses(start.Skipped(index * kBlocksPerSample), trials,
                             p);
}

// `reserve` gets the number of parameters, and of samples for each.
absl::Status Binomials(
    KernelContext& context, int shape_input, DType dtype,
    absl::FunctionRef<absl::StatusOr<Philox>(int64_t, int64_t)> reserve) {
  std::vector<Tensor> given = InputsOf(context, context.num_inputs() - 2);
  constexpr auto kTypes = Types<float, double, Float16>() + kIndexTypes;
  for (const DType each : {dtype, given[0].dtype()}) {
    if (!kTypes.Contains(each)) return UnsupportedDType(each);
  }
  ASSIGN_OR_RETURN(const Shape shape,
                   ListedShape(Operands(context), shape_input));
  ASSIGN_OR_RETURN(const Shape tail, ParameterShape(given, shape));
  ASSIGN_OR_RETURN(Tensor samples,
                   context.AllocateTemporary(DType::kFloat64, shape));
  Composition op(context);
  for (Tensor& each : given)
    each = op("BroadcastTo",
              {op.Cast(each, DType::kFloat64), op.Integers(tail.dims())});
  RETURN_IF_ERROR(op.status());
  const int64_t count = tail.num_elements();
  const int64_t each = samples.num_elements() / std::max<int64_t>(count, 1);
  ASSIGN_OR_RETURN(const Philox start, reserve(count, each));
  context.pool().ParallelFor(
      samples.num_elements(), /*cycles_each=*/400,
      [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          samples.mutable_data<double>()[i % each * count + i / each] =
              DrawBinomial(start, i, given[0].data<double>()[i / each],
                           given[1].data<double>()[i / each]);
      });
  return op.Return({op.Cast(samples, dtype)});
}

absl::Status FromGenerator(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const int64_t algorithm,
                   ToInteger(context.input(1), "the algorithm"));
  return Binomials(context, 2, attrs.Type("dtype"),
                   [&](int64_t count, int64_t each) -> absl::StatusOr<Philox> {
                     // TensorFlow moves the generator this far.
                     ASSIGN_OR_RETURN(const Tensor state,
                                      ReadAndSkip(context, algorithm,
                                                  50 * count * (each + 3)));
                     const auto* words = state.data<uint64_t>();
                     return Philox(words[2], words[1], words[0]);
                   });
}

absl::Status FromSeed(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const ScrambledSeed seed,
                   ScrambledSeed::Of(context.input(1)));
  return Binomials(context, 0, attrs.Type("dtype"), [&](int64_t, int64_t) {
    return Philox(seed.key, seed.stream, 0);
  });
}

const OpRegistration kOps = {
    StatefulOp("StatefulRandomBinomial",
               "(resource: resource, algorithm: int64, shape: S, counts: T, "
               "probs: T) -> (output: dtype)",
               "S: type; T: type = float64; dtype: type = int64",
               WithAttrs<FromGenerator>)
        .With(op_traits::kUpdatesVariable),
    PureOp(
        "StatelessRandomBinomial",
        "(shape: S, seed: Tseed, counts: T, probs: T) -> (output: dtype)",
        "S: type; Tseed: type = int64; T: type = float64; dtype: type = int64",
        WithAttrs<FromSeed>, ShapeInFirstInput),
};

}  // namespace
}  // namespace stepscope
