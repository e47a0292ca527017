// Tensors of random numbers. Each kernel has a stream of its own, of which
// every run takes the next stretch.

#include <algorithm>
#include <atomic>
#include <memory>

#include "absl/random/random.h"
#include "runtime/kernels/random/distributions.h"
#include "runtime/kernels/random/philox.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

using KernelOrError = absl::StatusOr<std::unique_ptr<Kernel>>;

absl::StatusOr<Shape> ReadShape(const Tensor& sizes) {
  RETURN_IF_ERROR(WithRank(sizes.shape(), 1, "the shape").status());
  if (sizes.num_elements() > kMaxRank) {
    return InvalidArgument("a tensor can have at most ", kMaxRank,
                           " dimensions, not ", sizes.num_elements());
  }
  ASSIGN_OR_RETURN(const Dims dims, ToIntegers(sizes));
  Shape shape(dims);
  RETURN_IF_ERROR(shape.Validate());
  return shape;
}

absl::Status RandomShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape sizes,
                   WithRank(context.inputs[0], 1, "the shape"));
  if (const Tensor* value = context.constants[0]) {
    ASSIGN_OR_RETURN(context.outputs[0], ReadShape(*value));
  } else if (sizes[0] >= 0 && sizes[0] <= kMaxRank) {
    context.outputs[0] = Shape::UnknownDims(static_cast<int>(sizes[0]));
  }
  return absl::OkStatus();
}

template <typename T, typename Distribution>
void Fill(IntraOpPool& pool, const Philox& start,
          const Distribution& distribution, Tensor& output) {
  constexpr int64_t kGroupSize = Group<T>().size();
  const int64_t count = output.num_elements();
  T* samples = output.mutable_data<T>();
  pool.ParallelFor(
      (count + kGroupSize - 1) / kGroupSize, Distribution::kCyclesPerGroup,
      [&](int64_t begin, int64_t end) {
        for (int64_t g = begin; g < end; ++g) {
          Philox random = start.Skipped(g * Distribution::kBlocksPerGroup);
          const Group<T> group = distribution.Draw(random);
          const int64_t first = g * kGroupSize;
          std::copy_n(group.begin(), std::min(kGroupSize, count - first),
                      samples + first);
        }
      });
}

template <template <typename> class Distribution, typename T>
absl::Status SampleFloats(KernelContext& context, const Philox& start,
                          Tensor& output) {
  Fill<T>(context.pool(), start, Distribution<T>(), output);
  return absl::OkStatus();
}

template <typename T>
absl::Status SampleIntegers(KernelContext& context, const Philox& start,
                            Tensor& output) {
  RETURN_IF_ERROR(WithRank(context.input(1).shape(), 0, "minval").status());
  RETURN_IF_ERROR(WithRank(context.input(2).shape(), 0, "maxval").status());
  const T low = *context.input(1).data<T>();
  const T high = *context.input(2).data<T>();
  if (low >= high && output.num_elements() > 0)
    return InvalidArgument("minval must be below maxval, but they are ", low,
                           " and ", high);
  Fill<T>(context.pool(), start, UniformInteger<T>{low, high}, output);
  return absl::OkStatus();
}

class RandomKernel final : public Kernel {
 public:
  using Sampler = absl::Status (*)(KernelContext&, const Philox& start,
                                   Tensor& output);

  RandomKernel(const Attrs& attrs, DType dtype, Sampler sample)
      : dtype_(dtype), sample_(sample), origin_(Seeded(attrs)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, ReadShape(context.input(0)));
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype_, shape));
    const uint64_t position = blocks_taken_.fetch_add(
        output->num_elements() * kBlocksPerSample, std::memory_order_relaxed);
    return sample_(context, origin_.Skipped(position), *output);
  }

 private:
  static Philox Seeded(const Attrs& attrs) {
    const auto seed = static_cast<uint64_t>(attrs.Int("seed"));
    const auto seed2 = static_cast<uint64_t>(attrs.Int("seed2"));
    if (seed != 0 || seed2 != 0) return {seed, seed2, 0};
    absl::BitGen entropy;
    return {entropy(), entropy(), 0};
  }

  const DType dtype_;
  const Sampler sample_;
  const Philox origin_;
  mutable std::atomic<uint64_t> blocks_taken_ = 0;
};

template <template <typename> class Distribution>
KernelOrError FloatKernel(const KernelSpec& spec) {
  return VisitDType(kFloatTypes, spec.attrs.Type("dtype"),
                    [&]<typename T>() -> KernelOrError {
                      return std::make_unique<RandomKernel>(
                          spec.attrs, kDTypeOf<T>,
                          SampleFloats<Distribution, T>);
                    });
}

KernelOrError IntegerKernel(const KernelSpec& spec) {
  return VisitDType(kIndexTypes, spec.attrs.Type("Tout"),
                    [&]<typename T>() -> KernelOrError {
                      return std::make_unique<RandomKernel>(
                          spec.attrs, kDTypeOf<T>, SampleIntegers<T>);
                    });
}

template <template <typename> class Distribution>
constexpr OpDefinition FloatOp(std::string_view name) {
  return {.name = name,
          .signature = "(shape: T) -> (output: dtype)",
          .attrs = "seed: int = 0; seed2: int = 0; dtype: type; T: type",
          .shape = RandomShape,
          .cost = FlopsPerOutput<1>,
          .cpu = FloatKernel<Distribution>,
          .stateful = true};
}

const OpRegistration kOps = {
    FloatOp<Uniform>("RandomUniform"),
    FloatOp<Normal>("RandomStandardNormal"),
    FloatOp<TruncatedNormal>("TruncatedNormal"),
    {.name = "RandomUniformInt",
     .signature = "(shape: T, minval: Tout, maxval: Tout) -> (output: Tout)",
     .attrs = "seed: int = 0; seed2: int = 0; Tout: type; T: type",
     .shape = RandomShape,
     .cost = FlopsPerOutput<1>,
     .cpu = IntegerKernel,
     .stateful = true},
};

}  // namespace
}  // namespace stepscope
