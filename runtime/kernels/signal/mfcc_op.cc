// Mfcc: mel-frequency cepstral coefficients of a power spectrogram. Each
// frame's magnitudes are summed under triangles that are evenly spaced on the
// mel scale, and the logarithms of those bands go through a DCT-II.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/nn/shape_cache.h"

namespace stepscope {
namespace {

constexpr int64_t kMaxBands = std::numeric_limits<int32_t>::max();

// Keeps the logarithm of a silent band finite.
constexpr double kMinBand = 1e-12;

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// The mel range has evenly spaced knots. The first and the last are its ends,
// and each of the others is the peak of a band.
struct Tables {
  int64_t first_bin = 0;
  // For each bin in the range: the knot below it, and that knot's share of it.
  // The next knot gets the rest.
  Tensor knots;
  Tensor shares;
  // [coefficients, bands].
  Tensor cosines;
};

class Mfcc final : public Kernel {
 public:
  explicit Mfcc(const KernelSpec& spec)
      : lower_(spec.attrs.Float("lower_frequency_limit")),
        upper_(spec.attrs.Float("upper_frequency_limit")),
        bands_(spec.attrs.Int("filterbank_channel_count")),
        coefficients_(spec.attrs.Int("dct_coefficient_count")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    if (!(lower_ >= 0) || !(upper_ > lower_)) {
      return InvalidArgument("the frequency limits must rise from 0 or above, ",
                             "but are ", lower_, " and ", upper_);
    }
    if (coefficients_ < 1 || coefficients_ > bands_ || bands_ > kMaxBands) {
      return InvalidArgument("dct_coefficient_count (", coefficients_,
                             ") must be from 1 to filterbank_channel_count (",
                             bands_, "), and that must fit in an int32");
    }
    RETURN_IF_ERROR(operands.CheckScalar(1, "the sample rate"));
    ASSIGN_OR_RETURN(Shape shape,
                     WithRank(operands.shape(0), 3, "the spectrogram"));
    if (shape[2] != kUnknownDim && shape[2] < 2) {
      return InvalidArgument("the spectrogram needs at least 2 bins, not ",
                             shape[2]);
    }
    shape[2] = coefficients_;
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const int64_t bins = context.input(0).dim(2);
    const int32_t rate = *context.input(1).data<int32_t>();
    if (rate <= 0)
      return InvalidArgument("the sample rate must be positive, not ", rate);
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kFloat32, shape));
    if (output->num_elements() == 0) return absl::OkStatus();
    const double bin_hertz = 0.5 * rate / static_cast<double>(bins - 1);
    // TensorFlow gives zeros if the range goes beyond the last bin.
    if (upper_ / bin_hertz >= static_cast<double>(bins)) {
      std::ranges::fill(output->mutable_values<float>(), 0);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(
        const std::shared_ptr<const Tables> tables,
        tables_.Get(bin_hertz, [&] { return MakeTables(context, bin_hertz); }));
    const int64_t frames = shape[0] * shape[1];
    ASSIGN_OR_RETURN(Tensor sums, context.AllocateTemporary(
                                      DType::kFloat64, {frames, bands_ + 2}));
    const int64_t cycles = 10 * bins + bands_ * (30 + coefficients_);
    context.pool().ParallelFor(
        frames, static_cast<double>(cycles), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            Frame(*tables, context.input(0).data<float>() + i * bins,
                  sums.mutable_data<double>() + begin * (bands_ + 2),
                  output->mutable_data<float>() + i * coefficients_);
          }
        });
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tables> MakeTables(const KernelContext& context,
                                    double bin_hertz) const {
    // As in HTK, the constant term is always left out.
    Tables tables{.first_bin = static_cast<int64_t>(1.5 + lower_ / bin_hertz)};
    const auto last_bin = static_cast<int64_t>(upper_ / bin_hertz);
    const int64_t count = std::max<int64_t>(last_bin + 1 - tables.first_bin, 0);
    ASSIGN_OR_RETURN(tables.knots,
                     context.AllocateTemporary(DType::kInt64, {count}));
    ASSIGN_OR_RETURN(tables.shares,
                     context.AllocateTemporary(DType::kFloat64, {count}));
    ASSIGN_OR_RETURN(
        tables.cosines,
        context.AllocateTemporary(DType::kFloat64, {coefficients_, bands_}));

    const auto bands = static_cast<double>(bands_);
    const double spacing = (Mel(upper_) - Mel(lower_)) / (bands + 1);
    for (int64_t i = 0; i < count; ++i) {
      const double hertz =
          static_cast<double>(tables.first_bin + i) * bin_hertz;
      const double position = (Mel(hertz) - Mel(lower_)) / spacing;
      const double knot = std::fmin(std::fmax(std::floor(position), 0), bands);
      tables.knots.mutable_data<int64_t>()[i] = static_cast<int64_t>(knot);
      tables.shares.mutable_data<double>()[i] = knot + 1 - position;
    }
    auto* cosine = tables.cosines.mutable_data<double>();
    for (int64_t k = 0; k < coefficients_; ++k) {
      const double step = std::numbers::pi * static_cast<double>(k) / bands;
      for (int64_t band = 0; band < bands_; ++band) {
        *cosine++ = std::sqrt(2 / bands) *
                    std::cos(step * (static_cast<double>(band) + 0.5));
      }
    }
    return tables;
  }

  // `sums` is room for a number for each knot.
  void Frame(const Tables& tables, const float* power, double* sums,
             float* output) const {
    std::fill_n(sums, bands_ + 2, 0);
    for (int64_t i = 0; i < tables.knots.num_elements(); ++i) {
      const double magnitude = std::sqrt(double{power[tables.first_bin + i]});
      const double share = magnitude * tables.shares.data<double>()[i];
      double* knot = sums + tables.knots.data<int64_t>()[i];
      knot[0] += share;
      knot[1] += magnitude - share;
    }
    const absl::Span<double> bands = absl::MakeSpan(sums + 1, bands_);
    for (double& band : bands) band = std::log(std::max(band, kMinBand));
    const auto* cosine = tables.cosines.data<double>();
    for (int64_t k = 0; k < coefficients_; ++k) {
      double total = 0;
      for (const double band : bands) total += *cosine++ * band;
      output[k] = static_cast<float>(total);
    }
  }

  // In hertz.
  const double lower_;
  const double upper_;
  const int64_t bands_;
  const int64_t coefficients_;
  // The key is the width of a bin.
  mutable ShapeCache<double, Tables> tables_;
};

Cost MfccCost(const CostContext& context) {
  return {5 * context.inputs[0].shape.num_elements() +
              2 * context.attrs.Int("filterbank_channel_count") *
                  context.outputs[0].shape.num_elements(),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "Mfcc",
     .signature =
         "(spectrogram: float32, sample_rate: int32) -> (output: float32)",
     .attrs = "upper_frequency_limit: float = 4000; "
              "lower_frequency_limit: float = 20; "
              "filterbank_channel_count: int = 40; "
              "dct_coefficient_count: int = 13",
     .shape = ShapeFromKernel<Mfcc>,
     .cost = MfccCost,
     .cpu = Construct<Mfcc>},
};

}  // namespace
}  // namespace stepscope
