// Normal samples between two bounds, by Robert's method (1995). All samples of
// a call come from one stream, as they do when TensorFlow uses one thread.

#include <cmath>
#include <utility>

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"
#include "runtime/ops/portable/distributions.h"

namespace stepscope {
namespace {

// Each proposal is accepted more often than not, so this many failures in a row
// mean that rounding has closed the interval.
constexpr int64_t kMaxFailures = 1000;

// Draws for one set of parameters. The bounds are in standard deviations.
template <typename T>
class Sampler {
 public:
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;

  Sampler(Real mean, Real deviation, Real least, Real most) : mean_(mean) {
    // The methods want an interval that reaches to the right of the mean.
    const bool mirrors = least == -INFINITY || most < mean;
    scale_ = mirrors ? -deviation : deviation;
    low_ = ((mirrors ? most : least) - mean) / scale_;
    high_ = ((mirrors ? least : most) - mean) / scale_;
    const Real root = std::sqrt(low_ * low_ + 4);
    rate_ = (low_ + root) / 2;
    constexpr auto kWide = static_cast<Real>(1.3);
    is_central_ = (low_ < -kWide && high_ >= 0) || (high_ > kWide && low_ <= 0);
    is_narrow_ =
        high_ - low_ < std::exp(Real{0.5} + low_ * (low_ - root) / 4) / rate_;
  }

  absl::Status Fill(Philox& random, T* first, int64_t count,
                    int64_t stride) const {
    int64_t made = 0;
    int64_t failures = 0;
    const auto offer = [&](Real z, bool is_accepted) {
      failures = is_accepted ? 0 : failures + 1;
      if (is_accepted && made < count)
        first[stride * made++] = static_cast<T>(z * scale_ + mean_);
    };
    while (made < count) {
      if (failures > kMaxFailures)
        return absl::InternalError("no sample falls between the bounds");
      Propose(random, offer);
    }
    return absl::OkStatus();
  }

 private:
  template <typename Offer>
  void Propose(Philox& random, const Offer& offer) const {
    if (is_central_) {
      for (const Real z : Normal<T>().Draw(random))
        offer(z, z >= low_ && z <= high_);
      return;
    }
    const SampleGroup<T> units = Uniform<T>().Draw(random);
    if (is_narrow_) {
      const SampleGroup<T> judges = Uniform<T>().Draw(random);
      const Real nearest = std::max<Real>(low_, 0);
      for (size_t i = 0; i < units.size(); ++i) {
        const Real z = units[i] * (high_ - low_) + low_;
        offer(z, judges[i] <= std::exp((nearest * nearest - z * z) / 2));
      }
      return;
    }
    for (size_t i = 0; i < units.size(); i += 2) {
      const Real z = low_ - std::log(static_cast<Real>(units[i])) / rate_;
      offer(z, z < high_ &&
                   units[i + 1] <= std::exp(-(rate_ - z) * (rate_ - z) / 2));
    }
  }

  Real mean_;
  Real scale_;
  Real low_;
  Real high_;
  Real rate_;
  bool is_central_;
  bool is_narrow_;
};

// How the output divides into runs of samples with the same parameters.
struct Runs {
  Shape parameters;
  int64_t length = 0;
  // Whether the runs interleave. Otherwise they follow each other.
  bool is_strided = false;
};

// The stateful op has a parameter for each row, or one for all.
absl::StatusOr<Runs> RunsOfRows(absl::Span<const Tensor> given,
                                const Shape& shape) {
  if (shape.rank() == 0) return InvalidArgument("the shape must not be empty");
  for (const Tensor& each : given) {
    if (each.rank() > 1 ||
        (each.num_elements() != 1 && each.num_elements() != shape[0]))
      return InvalidArgument("each parameter must have 1 or ", shape[0],
                             " values, but one is ", each.Describe());
  }
  constexpr int64_t kSharedLength = 100;
  if (given[0].num_elements() == 1 && given[1].num_elements() == 1 &&
      given[2].rank() == 0 && given[3].rank() == 0)
    return Runs{{(shape.num_elements() + kSharedLength - 1) / kSharedLength},
                kSharedLength};
  return Runs{{shape[0]}, shape.Product(1, shape.rank())};
}

absl::StatusOr<Runs> RunsOfLastAxes(absl::Span<const Tensor> given,
                                    const Shape& shape) {
  ASSIGN_OR_RETURN(const Shape tail, ParameterShape(given, shape));
  return Runs{tail, shape.Product(0, shape.rank() - tail.rank()), true};
}

template <Seeding kSeeding, auto kRuns>
absl::StatusOr<std::unique_ptr<Kernel>> BoundedNormals(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const RandomSource source,
                   RandomSource::Create(spec, kSeeding, 1));
  return MakeClosureKernel([source](KernelContext& context) {
    std::vector<Tensor> given = InputsOf(context, context.num_inputs() - 4);
    const DType dtype = given[0].dtype();
    ASSIGN_OR_RETURN(const Shape shape, ListedShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype, shape));
    ASSIGN_OR_RETURN(const Runs runs, kRuns(given, shape));
    const int64_t total = output->num_elements();
    if (total == 0) return absl::OkStatus();
    Composition op(context);
    for (Tensor& each : given)
      each = op("BroadcastTo", {each, op.Integers(runs.parameters.dims())});
    RETURN_IF_ERROR(op.status());
    const int64_t count = runs.parameters.num_elements();
    ASSIGN_OR_RETURN(
        Philox random,
        source.Reserve(context, count * kMaxFailures * (runs.length + 3) / 2));
    return VisitDType(
        Types<float, double, Float16>(), dtype, [&]<typename T>() {
          for (int64_t run = 0; run < count; ++run) {
            const auto at = [&](int which) -> Sampler<T>::Real {
              return given[which].data<T>()[run];
            };
            if (!(at(1) > 0 && at(2) < at(3)) ||
                (std::isinf(at(2)) && std::isinf(at(3))))
              return InvalidArgument(
                  "each standard deviation must be positive, and each minimum "
                  "below its maximum, with at least one of the two finite");
            const int64_t first = runs.is_strided ? run : run * runs.length;
            RETURN_IF_ERROR(Sampler<T>(at(0), at(1), at(2), at(3))
                                .Fill(random, output->mutable_data<T>() + first,
                                      std::min(runs.length, total - first),
                                      runs.is_strided ? count : 1));
          }
          return absl::OkStatus();
        });
  });
}

const OpRegistration kOps = {
    StatefulOp("ParameterizedTruncatedNormal",
               "(shape: T, means: dtype, stdevs: dtype, minvals: dtype, "
               "maxvals: dtype) -> (output: dtype)",
               "seed: int = 0; seed2: int = 0; dtype: type; T: type",
               BoundedNormals<Seeding::kAttributes, RunsOfRows>,
               ShapeInFirstInput),
    PureOp("StatelessParameterizedTruncatedNormal",
           "(shape: S, seed: Tseed, means: dtype, stddevs: dtype, minvals: "
           "dtype, maxvals: dtype) -> (output: dtype)",
           "S: type; Tseed: type = int64; dtype: type",
           BoundedNormals<Seeding::kSeed, RunsOfLastAxes>, ShapeInFirstInput),
};

}  // namespace
}  // namespace stepscope
