// Random tensors: the same numbers as on the CPU.

#include <bit>

#include "runtime/kernels/gpu/lowering/symbolic.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/portable/distributions.h"

namespace stepscope {
namespace {

using Distribution = gpu_op::Random::Distribution;

absl::StatusOr<ValueId> StateFromSeed(RuleContext& node) {
  ASSIGN_OR_RETURN(const Tensor seed, node.HostInput(1));
  ASSIGN_OR_RETURN(const ScrambledSeed scrambled, ScrambledSeed::Of(seed));
  return node.builder().Constant(
      Tensor::Vector<int64_t>({std::bit_cast<int64_t>(scrambled.key), 0,
                               std::bit_cast<int64_t>(scrambled.stream)}));
}

// Dropout in Keras gets a new key in each step, so the key and the counter are
// read on the GPU, where they do not tie the program to their values.
absl::StatusOr<ValueId> StateFromKeyAndCounter(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic key, InputOf(node, 1));
  ASSIGN_OR_RETURN(const Symbolic counter, InputOf(node, 2));
  ASSIGN_OR_RETURN(const Tensor algorithm, node.HostInput(3));
  RETURN_IF_ERROR(CheckKeyAndCounter(key.shape(), counter.shape(), algorithm));
  ProgramBuilder& builder = node.builder();
  return builder.Concat(
      {key.As(DType::kInt64).id(),
       builder.Slice(counter.As(DType::kInt64).id(), 0, 0, 2)},
      0);
}

template <Distribution kDistribution, Seeding kSeeding>
absl::Status Sample(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(
      const ValueId state,
      kSeeding == Seeding::kAttributes
          ? node.ReserveRandom(shape.num_elements() * kBlocksPerSample)
      : kSeeding == Seeding::kSeed ? StateFromSeed(node)
                                   : StateFromKeyAndCounter(node));
  ProgramBuilder& builder = node.builder();
  return SetResult(node,
                   {builder, builder.Add(gpu_op::Random{kDistribution}, {state},
                                         DType::kFloat32, shape)});
}

using enum Distribution;
using enum Seeding;

const RuleRegistration kRules = {
    {"RandomUniform", Sample<kUniform, kAttributes>},
    {"RandomStandardNormal", Sample<kNormal, kAttributes>},
    {"TruncatedNormal", Sample<kTruncatedNormal, kAttributes>},
    {"StatelessRandomUniform", Sample<kUniform, kSeed>},
    {"StatelessRandomNormal", Sample<kNormal, kSeed>},
    {"StatelessTruncatedNormal", Sample<kTruncatedNormal, kSeed>},
    {"StatelessRandomUniformV2", Sample<kUniform, kKeyAndCounter>},
    {"StatelessRandomNormalV2", Sample<kNormal, kKeyAndCounter>},
    {"StatelessTruncatedNormalV2", Sample<kTruncatedNormal, kKeyAndCounter>},
};

}  // namespace
}  // namespace stepscope
