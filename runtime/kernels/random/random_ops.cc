// Tensors of random numbers.

#include <algorithm>
#include <memory>

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/portable/distributions.h"

namespace stepscope {
namespace {

using KernelOrError = absl::StatusOr<std::unique_ptr<Kernel>>;

template <typename T, typename Distribution>
void Fill(IntraOpPool& pool, const Philox& start,
          const Distribution& distribution, Tensor& output) {
  constexpr int64_t kGroupSize = SampleGroup<T>().size();
  const int64_t count = output.num_elements();
  T* samples = output.mutable_data<T>();
  pool.ParallelFor(
      (count + kGroupSize - 1) / kGroupSize, Distribution::kCyclesPerGroup,
      [&](int64_t begin, int64_t end) {
        for (int64_t g = begin; g < end; ++g) {
          Philox random = start.Skipped(g * Distribution::kBlocksPerGroup);
          const SampleGroup<T> group = distribution.Draw(random);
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

// The bounds are the last two inputs.
template <typename T>
absl::Status SampleIntegers(KernelContext& context, const Philox& start,
                            Tensor& output) {
  const int first = context.num_inputs() - 2;
  RETURN_IF_ERROR(Operands(context).CheckScalar(first, "minval"));
  RETURN_IF_ERROR(Operands(context).CheckScalar(first + 1, "maxval"));
  const T low = *context.input(first).data<T>();
  const T high = *context.input(first + 1).data<T>();
  if (low >= high && output.num_elements() > 0)
    return InvalidArgument("minval must be below maxval, but they are ", low,
                           " and ", high);
  Fill<T>(context.pool(), start, UniformInteger<T>{low, high}, output);
  return absl::OkStatus();
}

template <typename T>
absl::Status SampleBits(KernelContext& context, const Philox& start,
                        Tensor& output) {
  Fill<T>(context.pool(), start, UniformInteger<T>{0, 0}, output);
  return absl::OkStatus();
}

using Sampler = absl::Status (*)(KernelContext&, const Philox& start,
                                 Tensor& output);
using SamplerOrError = absl::StatusOr<Sampler>;
using FindSampler = SamplerOrError (*)(DType);

constexpr auto kWordTypes = kIndexTypes + Types<uint32_t, uint64_t>();

template <template <typename> class Distribution>
SamplerOrError Floats(DType dtype) {
  return VisitDType(kFloatTypes, dtype, []<typename T>() -> SamplerOrError {
    return Sampler{SampleFloats<Distribution, T>};
  });
}

SamplerOrError BoundedIntegers(DType dtype) {
  return VisitDType(kWordTypes, dtype, []<typename T>() -> SamplerOrError {
    return Sampler{SampleIntegers<T>};
  });
}

SamplerOrError AnyIntegers(DType dtype) {
  return VisitDType(kWordTypes, dtype, []<typename T>() -> SamplerOrError {
    return Sampler{SampleBits<T>};
  });
}

class RandomKernel final : public Kernel {
 public:
  template <FindSampler kFind, Seeding kSeeding>
  static KernelOrError Create(const KernelSpec& spec) {
    const DType dtype =
        spec.attrs.Type(spec.attrs.Find("dtype") != nullptr ? "dtype" : "Tout");
    ASSIGN_OR_RETURN(const Sampler sample, kFind(dtype));
    ASSIGN_OR_RETURN(RandomSource source,
                     RandomSource::Create(spec, kSeeding, 1));
    return std::make_unique<RandomKernel>(dtype, sample, std::move(source));
  }

  RandomKernel(DType dtype, Sampler sample, RandomSource source)
      : dtype_(dtype), sample_(sample), source_(std::move(source)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, ListedShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype_, shape));
    ASSIGN_OR_RETURN(
        const Philox start,
        source_.Reserve(context, output->num_elements() * kBlocksPerSample));
    return sample_(context, start, *output);
  }

 private:
  const DType dtype_;
  const Sampler sample_;
  const RandomSource source_;
};

absl::Status KeyAndCounter(KernelContext& context) {
  ASSIGN_OR_RETURN(const ScrambledSeed seed,
                   ScrambledSeed::Of(context.input(0)));
  context.SetOutput(0, Tensor::Vector<uint64_t>({seed.key}));
  context.SetOutput(1, Tensor::Vector<uint64_t>({0, seed.stream}));
  if (context.num_outputs() > 2)
    context.SetOutput(2, Tensor::Scalar(kPhiloxAlgorithm));
  return absl::OkStatus();
}

absl::Status KeyAndCounterShapes(const ShapeContext& context) {
  RETURN_IF_ERROR(ScalarShape(context));
  context.outputs[0] = {1};
  context.outputs[1] = {2};
  return absl::OkStatus();
}

absl::Status Algorithm(KernelContext& context) {
  context.SetOutput(0, Tensor::Scalar(kPhiloxAlgorithm));
  return absl::OkStatus();
}

template <FindSampler kFind, Seeding kSeeding>
constexpr OpDefinition RandomOp(std::string_view name,
                                std::string_view signature,
                                std::string_view attrs) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = ShapeInFirstInput,
          .cost = FlopsPerOutput<1>,
          .cpu = RandomKernel::Create<kFind, kSeeding>,
          .stateful = kSeeding == Seeding::kAttributes};
}

template <FindSampler kFind>
constexpr OpDefinition Stateful(std::string_view name) {
  return RandomOp<kFind, Seeding::kAttributes>(
      name, "(shape: T) -> (output: dtype)",
      "seed: int = 0; seed2: int = 0; dtype: type; T: type");
}

template <FindSampler kFind>
constexpr OpDefinition FromSeed(
    std::string_view name,
    std::string_view attrs =
        "dtype: type = float32; T: type = int32; Tseed: type = int64") {
  return RandomOp<kFind, Seeding::kSeed>(
      name, "(shape: T, seed: Tseed) -> (output: dtype)", attrs);
}

template <FindSampler kFind>
constexpr OpDefinition FromKey(
    std::string_view name,
    std::string_view attrs = "dtype: type = float32; Tshape: type = int32") {
  return RandomOp<kFind, Seeding::kKeyAndCounter>(
      name,
      "(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: "
      "dtype)",
      attrs);
}

const OpRegistration kOps = {
    Stateful<Floats<Uniform>>("RandomUniform"),
    Stateful<Floats<Normal>>("RandomStandardNormal"),
    Stateful<Floats<TruncatedNormal>>("TruncatedNormal"),
    RandomOp<BoundedIntegers, Seeding::kAttributes>(
        "RandomUniformInt",
        "(shape: T, minval: Tout, maxval: Tout) -> (output: Tout)",
        "seed: int = 0; seed2: int = 0; Tout: type; T: type"),

    FromSeed<Floats<Uniform>>("StatelessRandomUniform"),
    FromSeed<Floats<Normal>>("StatelessRandomNormal"),
    FromSeed<Floats<TruncatedNormal>>("StatelessTruncatedNormal"),
    FromSeed<AnyIntegers>(
        "StatelessRandomUniformFullInt",
        "dtype: type = uint64; T: type = int32; Tseed: type = int64"),
    RandomOp<BoundedIntegers, Seeding::kSeed>(
        "StatelessRandomUniformInt",
        "(shape: T, seed: Tseed, minval: dtype, maxval: dtype) -> (output: "
        "dtype)",
        "dtype: type; T: type; Tseed: type = int64"),

    FromKey<Floats<Uniform>>("StatelessRandomUniformV2"),
    FromKey<Floats<Normal>>("StatelessRandomNormalV2"),
    FromKey<Floats<TruncatedNormal>>("StatelessTruncatedNormalV2"),
    FromKey<AnyIntegers>("StatelessRandomUniformFullIntV2",
                         "dtype: type = uint64; Tshape: type = int32"),
    RandomOp<BoundedIntegers, Seeding::kKeyAndCounter>(
        "StatelessRandomUniformIntV2",
        "(shape: Tshape, key: uint64, counter: uint64, alg: int32, minval: "
        "dtype, maxval: dtype) -> (output: dtype)",
        "dtype: type; Tshape: type = int32"),

    {.name = "StatelessRandomGetKeyCounter",
     .signature = "(seed: Tseed) -> (key: uint64, counter: uint64)",
     .attrs = "Tseed: type = int64",
     .shape = KeyAndCounterShapes,
     .cost = NoCost,
     .cpu = FromFunction<KeyAndCounter>},
    {.name = "StatelessRandomGetKeyCounterAlg",
     .signature = "(seed: Tseed) -> (key: uint64, counter: uint64, alg: int32)",
     .attrs = "Tseed: type = int64",
     .shape = KeyAndCounterShapes,
     .cost = NoCost,
     .cpu = FromFunction<KeyAndCounter>},
    {.name = "StatelessRandomGetAlg",
     .signature = "() -> (alg: int32)",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<Algorithm>,
     .stateful = true},
};

}  // namespace
}  // namespace stepscope
