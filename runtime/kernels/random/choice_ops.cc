// Random choices among what an input holds: an order of its rows, or classes by
// their logits.

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/portable/distributions.h"

namespace stepscope {
namespace {

class Shuffle final : public Kernel {
 public:
  static constexpr int kFirstSeedInput = 1;

  Shuffle(const Attrs& /*attrs*/, RandomSource source)
      : source_(std::move(source)) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    const int64_t rows = input.num_elements() > 1 ? input.dim(0) : 1;
    if (rows > std::numeric_limits<uint32_t>::max())
      return InvalidArgument(rows, " rows are too many to shuffle");
    // A word for each row but the last.
    ASSIGN_OR_RETURN(Philox random, source_.Reserve(context, (rows + 2) / 4));
    if (rows == 1) {
      context.SetOutput(0, input);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(Tensor order,
                     context.AllocateTemporary(DType::kInt64, {rows}));
    const int64_t row_size = input.num_elements() / rows;
    const absl::Span<int64_t> offsets = order.mutable_values<int64_t>();
    for (int64_t i = 0; i < rows; ++i) offsets[i] = i * row_size;
    for (int64_t i = 0; i + 1 < rows; ++i)
      std::swap(offsets[i], offsets[i + random.NextWord() % (rows - i)]);

    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, input.dtype(), input.shape()));
    context.pool().ParallelFor(
        rows, kCopyCyclesPerByte * input.num_bytes() / rows,
        [&](int64_t begin, int64_t end) {
          CopyRuns(input, offsets.subspan(begin, end - begin), row_size,
                   *output, begin * row_size);
        });
    return absl::OkStatus();
  }

 private:
  const RandomSource source_;
};

absl::StatusOr<Shape> ClassesShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape logits,
                   WithRank(operands.shape(0), 2, "the logits"));
  RETURN_IF_ERROR(operands.CheckScalar(1, "num_samples"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> count,
                   operands.Single(1, "num_samples"));
  if (count && *count < 0)
    return InvalidArgument("num_samples must not be negative: ", *count);
  if (logits[1] == 0)
    return InvalidArgument("the logits must have at least one class");
  return Shape{logits[0], count.value_or(kUnknownDim)};
}

// Computes running totals of the classes' weights. A logit that is not finite
// has no weight.
void Accumulate(absl::Span<const double> logits, absl::Span<double> totals) {
  double highest = std::numeric_limits<double>::lowest();
  for (const double logit : logits) {
    if (std::isfinite(logit)) highest = std::max(highest, logit);
  }
  double total = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    if (std::isfinite(logits[i])) total += std::exp(logits[i] - highest);
    totals[i] = total;
  }
}

// TensorFlow's samples depend on how it splits the batch over threads. This
// kernel gives the samples that TensorFlow gives on one thread.
class Multinomial final : public Kernel {
 public:
  static constexpr int kFirstSeedInput = 2;

  Multinomial(const Attrs& attrs, RandomSource source)
      : dtype_(attrs.Type("output_dtype")), source_(std::move(source)) {}

  absl::Status Run(KernelContext& context) const override {
    if (!kFloatTypes.Contains(context.input(0).dtype()))
      return UnsupportedDType(context.input(0).dtype());
    if (!kIndexTypes.Contains(dtype_)) return UnsupportedDType(dtype_);
    ASSIGN_OR_RETURN(const Shape shape, ClassesShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor chosen,
                     context.AllocateTemporary(DType::kInt64, shape));
    const uint64_t padded_count = (shape[1] + 3) / 4 * 4;
    ASSIGN_OR_RETURN(const Philox start,
                     source_.Reserve(context, padded_count * shape[0] * 2 *
                                                  kBlocksPerSample));
    if (chosen.num_elements() > 0)
      RETURN_IF_ERROR(Choose(context, start, chosen));
    ASSIGN_OR_RETURN(chosen, Converted(context, chosen, dtype_));
    context.SetOutput(0, std::move(chosen));
    return absl::OkStatus();
  }

 private:
  static absl::Status Choose(const KernelContext& context, const Philox& start,
                             Tensor& chosen) {
    ASSIGN_OR_RETURN(const Tensor logits,
                     Converted(context, context.input(0), DType::kFloat64));
    ASSIGN_OR_RETURN(Tensor all_totals, context.AllocateTemporary(
                                            DType::kFloat64, logits.shape()));
    const int64_t classes = logits.dim(1);
    const int64_t count = chosen.dim(1);
    const auto choose_rows = [&](int64_t begin, int64_t end) {
      // A block makes two samples.
      Philox random = start.Skipped(begin * count / 2);
      if (begin * count % 2 != 0) DrawUnit<double>(random);
      for (int64_t row = begin; row < end; ++row) {
        const absl::Span<double> totals =
            all_totals.mutable_values<double>().subspan(row * classes, classes);
        Accumulate(logits.values<double>().subspan(row * classes, classes),
                   totals);
        for (int64_t& choice :
             chosen.mutable_values<int64_t>().subspan(row * count, count)) {
          const double target = DrawUnit<double>(random) * totals.back();
          choice = std::ranges::upper_bound(totals, target) - totals.begin();
        }
      }
    };
    context.pool().ParallelFor(logits.dim(0), 25.0 * classes + 60.0 * count,
                               choose_rows);
    return absl::OkStatus();
  }

  const DType dtype_;
  const RandomSource source_;
};

// An exponential and a sum for each logit, and a multiplication for each
// sample.
Cost MultinomialCost(const CostContext& context) {
  return {3 * context.inputs[0].shape.num_elements() +
              context.outputs[0].shape.num_elements(),
          context.TotalBytes()};
}

template <typename KernelClass, Seeding kSeeding>
absl::StatusOr<std::unique_ptr<Kernel>> Seeded(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(
      RandomSource source,
      RandomSource::Create(spec, kSeeding, KernelClass::kFirstSeedInput));
  return std::make_unique<KernelClass>(spec.attrs, std::move(source));
}

const OpRegistration kOps = {
    {.name = "RandomShuffle",
     .signature = "(value: T) -> (output: T)",
     .attrs = "seed: int = 0; seed2: int = 0; T: type",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = Seeded<Shuffle, Seeding::kAttributes>,
     .stateful = true},
    {.name = "StatelessShuffle",
     .signature = "(value: T, key: uint64, counter: uint64, alg: int32) -> "
                  "(output: T)",
     .attrs = "T: type",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = Seeded<Shuffle, Seeding::kKeyAndCounter>},
    {.name = "Multinomial",
     .signature = "(logits: T, num_samples: int32) -> (output: output_dtype)",
     .attrs = "seed: int = 0; seed2: int = 0; T: type; "
              "output_dtype: type = int64",
     .shape = ShapeFrom<ClassesShape>,
     .cost = MultinomialCost,
     .cpu = Seeded<Multinomial, Seeding::kAttributes>,
     .stateful = true},
    {.name = "StatelessMultinomial",
     .signature = "(logits: T, num_samples: int32, seed: Tseed) -> "
                  "(output: output_dtype)",
     .attrs = "T: type; Tseed: type = int64; output_dtype: type = int64",
     .shape = ShapeFrom<ClassesShape>,
     .cost = MultinomialCost,
     .cpu = Seeded<Multinomial, Seeding::kSeed>},
};

}  // namespace
}  // namespace stepscope
