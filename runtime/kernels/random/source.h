// Where a random op's generator comes from. The stateful and the stateless
// forms of an op differ in nothing else.

#ifndef STEPSCOPE_RUNTIME_KERNELS_RANDOM_SOURCE_H_
#define STEPSCOPE_RUNTIME_KERNELS_RANDOM_SOURCE_H_

#include <cstdint>

#include "runtime/ops/kernel.h"
#include "runtime/ops/portable/philox.h"

namespace stepscope {

enum class Seeding {
  // The `seed` and `seed2` attributes start a stream, and each call of the
  // kernel takes the next part of that stream. The stream belongs to the node,
  // so it continues whichever plan of the session runs the node.
  kAttributes,
  // The seed is an input of two integers.
  kSeed,
  // Three inputs: a key, a counter and the number of an algorithm.
  kKeyAndCounter,
};

// TensorFlow's number for the only algorithm that its CPU kernels have.
inline constexpr int32_t kPhiloxAlgorithm = 1;

// As in TensorFlow, two seeds of 0 ask for a stream that differs every time.
Philox SeededGenerator(uint64_t seed, uint64_t seed2);

// A stateless op's seed, scrambled so that similar seeds give unrelated
// streams.
struct ScrambledSeed {
  static absl::StatusOr<ScrambledSeed> Of(const Tensor& seed);

  uint64_t key;
  uint64_t stream;
};

// Checks the three inputs of Seeding::kKeyAndCounter.
absl::Status CheckKeyAndCounter(const Shape& key, const Shape& counter,
                                const Tensor& algorithm);

// Returns the shape to which a distribution's parameters broadcast. The
// samples' `shape` must end in it.
absl::StatusOr<Shape> ParameterShape(absl::Span<const Tensor> parameters,
                                     const Shape& shape);

// Thread-safe.
class RandomSource {
 public:
  // `first_input` is where the inputs that `seeding` names begin.
  static absl::StatusOr<RandomSource> Create(const KernelSpec& spec,
                                             Seeding seeding, int first_input);

  // Returns a generator from which the caller may draw `blocks` blocks.
  absl::StatusOr<Philox> Reserve(const KernelContext& context,
                                 uint64_t blocks) const;

 private:
  RandomSource(Seeding seeding, int first_input)
      : seeding_(seeding), first_input_(first_input) {}

  Seeding seeding_;
  int first_input_;
  // The resource that holds the stream's position. Used only with
  // Seeding::kAttributes.
  Tensor stream_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_RANDOM_SOURCE_H_
