#include "runtime/kernels/random/source.h"

#include <atomic>
#include <memory>
#include <random>

#include "runtime/ops/kernel_host.h"
#include "runtime/ops/resource_store.h"

namespace stepscope {
namespace {

constexpr int32_t kAutomaticAlgorithm = 3;

// TensorFlow refuses this name for a container, so no graph's resource is in
// it.
constexpr std::string_view kStreamContainer = "(random streams)";

class Stream final : public Object {
 public:
  static constexpr std::string_view kKind = "a stream of random numbers";

  static absl::StatusOr<Tensor> In(ResourceStore& store,
                                   const std::string& name, uint64_t seed,
                                   uint64_t seed2) {
    return store.FindOrCreate(kStreamContainer, name, [&] {
      return std::make_shared<Stream>(name, seed, seed2);
    });
  }

  Stream(std::string name, uint64_t seed, uint64_t seed2)
      : name_(std::move(name)),
        seed_(seed),
        seed2_(seed2),
        origin_(SeededGenerator(seed, seed2)) {}

  // The same node's stream in another store.
  absl::StatusOr<Tensor> TwinIn(ResourceStore& store) const {
    return In(store, name_, seed_, seed2_);
  }

  std::string_view kind() const override { return kKind; }

  Philox Take(uint64_t blocks) {
    return origin_.Skipped(taken_.fetch_add(blocks, std::memory_order_relaxed));
  }

 private:
  const std::string name_;
  const uint64_t seed_;
  const uint64_t seed2_;
  const Philox origin_;
  std::atomic<uint64_t> taken_ = 0;
};

absl::StatusOr<Philox> FromKeyAndCounter(const Tensor& key,
                                         const Tensor& counter,
                                         const Tensor& algorithm) {
  RETURN_IF_ERROR(CheckKeyAndCounter(key.shape(), counter.shape(), algorithm));
  const auto* halves = counter.data<uint64_t>();
  return Philox(*key.data<uint64_t>(), halves[1], halves[0]);
}

}  // namespace

absl::Status CheckKeyAndCounter(const Shape& key, const Shape& counter,
                                const Tensor& algorithm) {
  RETURN_IF_ERROR(WithRank(algorithm.shape(), 0, "alg").status());
  const int32_t number = *algorithm.data<int32_t>();
  if (number != kPhiloxAlgorithm && number != kAutomaticAlgorithm) {
    return InvalidArgument("alg must be 1 (Philox) or 3 (automatic), not ",
                           number);
  }
  if (key != Shape{1})
    return InvalidArgument("the key's shape must be [1], not ", key);
  if (counter.rank() != 1 || counter[0] < 2) {
    return InvalidArgument(
        "the counter must be a vector of at least 2 numbers, but its shape is ",
        counter);
  }
  return absl::OkStatus();
}

Philox SeededGenerator(uint64_t seed, uint64_t seed2) {
  if (seed != 0 || seed2 != 0) return {seed, seed2, 0};
  std::random_device entropy;
  std::uniform_int_distribution<uint64_t> any;
  return {any(entropy), any(entropy), 0};
}

absl::StatusOr<Shape> ParameterShape(absl::Span<const Tensor> parameters,
                                     const Shape& shape) {
  Shape tail;
  for (const Tensor& each : parameters) {
    ASSIGN_OR_RETURN(tail, BroadcastShapes(tail, each.shape()));
  }
  if (shape.rank() >= tail.rank() &&
      shape.dims().last(tail.rank()) == tail.dims())
    return tail;
  return InvalidArgument("the shape ", shape,
                         " must end in that of the parameters, ", tail);
}

absl::StatusOr<ScrambledSeed> ScrambledSeed::Of(const Tensor& seed) {
  if (seed.shape() != Shape{2})
    return InvalidArgument("the seed's shape must be [2], not ", seed.shape());
  ASSIGN_OR_RETURN(const Dims halves, ToIntegers(seed));
  constexpr uint64_t kScramblingKey = 0x02461e293ec8f720;
  Philox random(kScramblingKey, halves[1], halves[0]);
  const uint64_t key = random.NextBits<uint64_t>();
  return ScrambledSeed{key, random.NextBits<uint64_t>()};
}

absl::StatusOr<RandomSource> RandomSource::Create(const KernelSpec& spec,
                                                  Seeding seeding,
                                                  int first_input) {
  RandomSource source(seeding, first_input);
  if (seeding != Seeding::kAttributes) return source;
  const int64_t seed = spec.attrs.Int("seed");
  const int64_t seed2 = spec.attrs.Int("seed2");
  // A node of an inlined function can have the same name as a node outside it,
  // so the seeds are part of the key.
  const std::string name = absl::StrCat(spec.node_name, ":", seed, ":", seed2);
  ASSIGN_OR_RETURN(source.stream_,
                   Stream::In(spec.host->own_resources, name, seed, seed2));
  return source;
}

absl::StatusOr<Philox> RandomSource::Reserve(const KernelContext& context,
                                             uint64_t blocks) const {
  if (seeding_ == Seeding::kAttributes) {
    ASSIGN_OR_RETURN(Stream * stream, ObjectOf<Stream>(stream_));
    ResourceStore* iterator = context.resources().iterator_state;
    if (iterator == nullptr) return stream->Take(blocks);
    ASSIGN_OR_RETURN(const Tensor twin, stream->TwinIn(*iterator));
    ASSIGN_OR_RETURN(stream, ObjectOf<Stream>(twin));
    return stream->Take(blocks);
  }
  const Tensor& first = context.input(first_input_);
  if (seeding_ == Seeding::kKeyAndCounter) {
    return FromKeyAndCounter(first, context.input(first_input_ + 1),
                             context.input(first_input_ + 2));
  }
  ASSIGN_OR_RETURN(const ScrambledSeed seed, ScrambledSeed::Of(first));
  return Philox(seed.key, seed.stream, 0);
}

}  // namespace stepscope
