// Random tensors on a GPU: the same numbers as on the CPU.

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/gpu/index_kernels.h"
#include "runtime/kernels/random/source.h"

namespace stepscope {
namespace {

using enum InputPlace;

template <typename Distribution>
class Random final : public GpuKernel {
 public:
  template <Seeding kSeeding>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    ASSIGN_OR_RETURN(RandomSource source,
                     RandomSource::Create(spec, kSeeding, 1));
    return std::make_unique<Random>(op, spec, std::move(source));
  }

  Random(const Op& op, const KernelSpec& spec, RandomSource source)
      : GpuKernel(op, spec), source_(std::move(source)) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    ASSIGN_OR_RETURN(const Shape shape, ListedShape(Operands(call.context)));
    ASSIGN_OR_RETURN(
        const Tensor* output,
        call.context.AllocateOutput(0, call.attrs.Type("dtype"), shape));
    const int64_t samples = output->num_elements();
    ASSIGN_OR_RETURN(const Philox start,
                     source_.Reserve(call.context, samples * kBlocksPerSample));
    return Launch(call.gpu, RandomJob<Distribution>{(samples + 3) / 4, samples,
                                                    start, ArrayOf(*output)});
  }

  const RandomSource source_;
};

// A 16-bit normal sample is a float32 one, rounded. A uniform one has bits of
// its own, since rounding could make it 1.
template <template <typename> class Distribution, Seeding kSeeding>
constexpr GpuKernelDefinition Sampler(std::string_view op) {
  return {.op = op,
          .inputs = {AnyNumber(kHost)},
          .factory = Random<Distribution<float>>::template Create<kSeeding>,
          .refusal = std::is_same_v<Distribution<float>, Uniform<float>>
                         ? RefuseHalves
                         : nullptr};
}

const GpuKernelRegistration kKernels = {
    Sampler<Uniform, Seeding::kAttributes>("RandomUniform"),
    Sampler<Normal, Seeding::kAttributes>("RandomStandardNormal"),
    Sampler<TruncatedNormal, Seeding::kAttributes>("TruncatedNormal"),
    Sampler<Uniform, Seeding::kSeed>("StatelessRandomUniform"),
    Sampler<Normal, Seeding::kSeed>("StatelessRandomNormal"),
    Sampler<TruncatedNormal, Seeding::kSeed>("StatelessTruncatedNormal"),
    Sampler<Uniform, Seeding::kKeyAndCounter>("StatelessRandomUniformV2"),
    Sampler<Normal, Seeding::kKeyAndCounter>("StatelessRandomNormalV2"),
    Sampler<TruncatedNormal, Seeding::kKeyAndCounter>(
        "StatelessTruncatedNormalV2"),
};

}  // namespace
}  // namespace stepscope
