// Candidate samplers, which choose the classes that a sampled loss looks at.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "runtime/core/memory_charge.h"
#include "runtime/formats/records/record_reader.h"
#include "runtime/kernels/random/draws.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// A distribution over the classes [0, range).
class Classes : public Object {
 public:
  static constexpr std::string_view kKind = "a sampler";

  std::string_view kind() const override { return kKind; }
  virtual int64_t Draw(Philox& random) = 0;
  virtual float Probability(int64_t id) const = 0;
  // Sees the true classes after each batch has been sampled.
  virtual void Learn(absl::Span<const int64_t> /*ids*/) {}

  int64_t range = 0;
  // How many classes can be drawn.
  int64_t possible = 0;
  std::mutex mutex;
};

struct UniformClasses final : Classes {
  int64_t Draw(Philox& random) override {
    return static_cast<int64_t>(DrawBelow<uint64_t>(random, range));
  }
  float Probability(int64_t /*id*/) const override {
    return static_cast<float>(1.0 / static_cast<double>(range));
  }
};

struct LogUniformClasses final : Classes {
  int64_t Draw(Philox& random) override {
    return (static_cast<int64_t>(
                std::exp(DrawUnit<double>(random) * std::log1p(range))) -
            1) %
           range;
  }
  float Probability(int64_t id) const override {
    return static_cast<float>(std::log((id + 2.0) / (id + 1.0)) /
                              std::log1p(range));
  }
};

// Each class has the weight 1, and 1 more for each time that it was true.
struct LearnedClasses final : Classes {
  // Only the classes that have been seen take memory.
  int64_t Draw(Philox& random) override {
    int64_t rest = DrawBelow<uint32_t>(random, range + total);
    for (const auto& [id, count] : counts) {
      if (rest <= id + count) return std::min(rest, id);
      rest -= count;
    }
    return rest;
  }
  float Probability(int64_t id) const override {
    return static_cast<float>(1 + (counts.contains(id) ? counts.at(id) : 0)) /
           static_cast<float>(range + total);
  }
  void Learn(absl::Span<const int64_t> ids) override {
    for (const int64_t id : ids.subspan(0, INT32_MAX - range - total)) {
      ++counts[id];
      ++total;
    }
  }

  std::map<int64_t, int64_t> counts;
  int64_t total = 0;
};

// Draws by Walker's alias method.
struct FixedClasses final : Classes {
  void Prepare() {
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<double> shares(weights.size());
    std::array<std::vector<int64_t>, 2> light_and_heavy;
    auto& [light, heavy] = light_and_heavy;
    for (int64_t id = 0; id < range; ++id) {
      shares[id] = weights[id] * static_cast<float>(range) / sum;
      aliases.emplace_back(1, id);
      light_and_heavy[shares[id] >= 1].push_back(id);
    }
    while (!light.empty() && !heavy.empty()) {
      const int64_t low = light.back();
      const int64_t high = heavy.back();
      light.pop_back();
      heavy.pop_back();
      aliases[low] = {shares[low], high};
      shares[high] -= 1 - shares[low];
      light_and_heavy[shares[high] >= 1].push_back(high);
    }
  }
  int64_t Draw(Philox& random) override {
    const auto share = DrawUnit<float>(random);
    const uint32_t id = DrawBelow<uint32_t>(random, range);
    return share < aliases[id].first ? id : aliases[id].second;
  }
  float Probability(int64_t id) const override { return weights[id] / total; }

  std::vector<float> weights;
  float total = 0;
  std::vector<std::pair<float, int64_t>> aliases;
};

// The weights are in an attribute, or end the lines of a file. The class keeps
// those of its shard.
absl::Status ReadWeights(const KernelSpec& spec, FixedClasses& classes) {
  const Attrs& attrs = spec.attrs;
  std::vector<float> counts = attrs.Floats("unigrams");
  const std::string& path = attrs.String("vocab_file");
  if (counts.empty() == path.empty())
    return InvalidArgument(
        "exactly one of vocab_file and unigrams must be given");
  if (!path.empty()) {
    ASSIGN_OR_RETURN(
        const auto file,
        RecordReader::Open(path, {RecordFormat::Kind::kLine}, spec.host->files,
                           DefaultAllocator().bytes_limit()));
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<std::string> line, file->Next());
      if (!line) break;
      if (!absl::SimpleAtof(line->substr(line->rfind(',') + 1),
                            &counts.emplace_back()))
        return InvalidArgument("line ", counts.size(), " of '", path,
                               "' does not end in a count");
    }
  }
  const int64_t reserved =
      std::clamp<int64_t>(attrs.Int("num_reserved_ids"), 0, classes.range);
  MemoryCharge room;
  RETURN_IF_ERROR(room.Resize(DefaultAllocator(), 64.0 * reserved));
  for (int64_t id = 0; id < reserved + std::ssize(counts); ++id) {
    if (id % attrs.Int("num_shards") != attrs.Int("shard")) continue;
    const float weight = id < reserved ? 0
                                       : std::pow(counts[id - reserved],
                                                  attrs.Float("distortion"));
    if (!(weight >= 0) || std::isinf(weight))
      return InvalidArgument("the weight of class ", id, " is ", weight);
    classes.total += classes.weights.emplace_back(weight);
  }
  if (std::ssize(classes.weights) != classes.range)
    return InvalidArgument("range_max is ", classes.range, ", but there are ",
                           classes.weights.size(), " weights");
  classes.possible = classes.range - std::ranges::count(classes.weights, 0);
  if (classes.possible == 0) return InvalidArgument("all weights are 0");
  classes.Prepare();
  return absl::OkStatus();
}

absl::Status CheckTrueClasses(const Tensor& ids, const Attrs& attrs) {
  if (ids.rank() == 2 && ids.dim(1) == attrs.Int("num_true"))
    return absl::OkStatus();
  return InvalidArgument(
      "true_classes must be a matrix of num_true columns, but its shape is ",
      ids.shape());
}

absl::Status Sample(KernelContext& context, const Attrs& attrs,
                    const RandomSource& source, Classes& classes) {
  constexpr uint64_t kBlocksPerCandidate = 512;
  const Tensor& truth = context.input(0);
  RETURN_IF_ERROR(CheckTrueClasses(truth, attrs));
  const int64_t count = attrs.Int("num_sampled");
  const bool is_unique = attrs.Bool("unique");
  if (is_unique && count > classes.possible)
    return InvalidArgument(count, " distinct classes cannot be drawn from ",
                           classes.possible);
  if (std::ranges::any_of(truth.values<int64_t>(), [&](int64_t id) {
        return id < 0 || id >= classes.range;
      }))
    return InvalidArgument("a true class is not in [0, ", classes.range, ")");
  ASSIGN_OR_RETURN(Tensor * sampled,
                   context.AllocateOutput(0, DType::kInt64, {count}));
  ASSIGN_OR_RETURN(Philox random,
                   source.Reserve(context, kBlocksPerCandidate * count));
  const std::lock_guard lock(classes.mutex);
  absl::flat_hash_set<int64_t> seen;
  int64_t tries = 0;
  for (int64_t& id : sampled->mutable_values<int64_t>()) {
    do {
      RETURN_IF_ERROR(context.resources().cancellation.status());
      id = classes.Draw(random);
      ++tries;
    } while (is_unique && !seen.insert(id).second);
  }
  for (int output = 1;
       const Tensor* ids : std::array<const Tensor*, 2>{&truth, sampled}) {
    ASSIGN_OR_RETURN(
        Tensor * expected,
        context.AllocateOutput(output++, DType::kFloat32, ids->shape()));
    std::ranges::transform(
        ids->values<int64_t>(), expected->mutable_data<float>(),
        [&](int64_t id) {
          const float chance = classes.Probability(id);
          return tries == count ? chance * static_cast<float>(count)
                                : -std::expm1(static_cast<float>(tries) *
                                              std::log1p(-chance));
        });
  }
  classes.Learn(truth.values<int64_t>());
  return absl::OkStatus();
}

template <typename Kind>
absl::StatusOr<std::unique_ptr<Kernel>> Sampler(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const RandomSource source,
                   RandomSource::Create(spec, Seeding::kAttributes, 0));
  auto classes = std::make_shared<Kind>();
  classes->range = classes->possible = spec.attrs.Int("range_max");
  if (std::is_same_v<Kind, LearnedClasses> && classes->range >= INT32_MAX)
    return InvalidArgument("range_max must fit an int32");
  if constexpr (std::is_same_v<Kind, FixedClasses>)
    RETURN_IF_ERROR(ReadWeights(spec, *classes));
  // What has been learnt belongs to the node, whichever plan runs it.
  ASSIGN_OR_RETURN(
      const Tensor handle,
      std::is_same_v<Kind, LearnedClasses>
          ? spec.host->own_resources.FindOrCreate(
                "samplers", absl::StrCat(spec.node_name, ":", classes->range),
                [&] { return classes; })
          : Tensor::OfObject(DType::kResource, classes));
  return MakeClosureKernel(
      [source, handle, attrs = spec.attrs](KernelContext& context) {
        ASSIGN_OR_RETURN(Classes * shared, ObjectOf<Classes>(handle));
        return Sample(context, attrs, source, *shared);
      });
}

absl::Status SampleAll(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(CheckTrueClasses(context.input(0), attrs));
  ASSIGN_OR_RETURN(
      Tensor * sampled,
      context.AllocateOutput(0, DType::kInt64, {attrs.Int("num_sampled")}));
  std::iota(sampled->mutable_data<int64_t>(),
            sampled->mutable_data<int64_t>() + sampled->num_elements(), 0);
  for (int output = 1;
       const Shape& shape : {context.input(0).shape(), sampled->shape()}) {
    ASSIGN_OR_RETURN(Tensor * expected,
                     context.AllocateOutput(output++, DType::kFloat32, shape));
    std::ranges::fill(expected->mutable_values<float>(), 1);
  }
  return absl::OkStatus();
}

// Finds the candidates that are true classes. Their weights take them out of a
// softmax.
absl::Status AccidentalHits(KernelContext& context, const Attrs& attrs) {
  const Tensor& truth = context.input(0);
  RETURN_IF_ERROR(CheckTrueClasses(truth, attrs));
  RETURN_IF_ERROR(CheckRank(context.input(1), 1, "the candidates"));
  absl::flat_hash_map<int64_t, int64_t> positions;
  for (int64_t i = 0; const int64_t id : context.input(1).values<int64_t>())
    positions[id] = i++;
  std::vector<int32_t> rows;
  std::vector<int64_t> hits;
  for (int64_t i = 0; i < truth.num_elements(); ++i) {
    const auto found = positions.find(truth.data<int64_t>()[i]);
    if (found == positions.end()) continue;
    rows.push_back(static_cast<int32_t>(i / truth.dim(1)));
    hits.push_back(found->second);
  }
  RETURN_IF_ERROR(
      SetOutputToVector(context, 2, std::vector(hits.size(), -FLT_MAX)));
  RETURN_IF_ERROR(SetOutputToVector(context, 1, std::move(hits)));
  return SetOutputToVector(context, 0, std::move(rows));
}

const OpRegistration kOps = {
    StatefulOp("UniformCandidateSampler",
               "(true_classes: int64) -> (sampled_candidates: int64, "
               "true_expected_count: float32, sampled_expected_count: float32)",
               "num_true: int >= 1; num_sampled: int >= 1; unique: bool; "
               "range_max: int >= 1; seed: int = 0; seed2: int = 0",
               Sampler<UniformClasses>),
    StatefulOp("LogUniformCandidateSampler",
               "(true_classes: int64) -> (sampled_candidates: int64, "
               "true_expected_count: float32, sampled_expected_count: float32)",
               "num_true: int >= 1; num_sampled: int >= 1; unique: bool; "
               "range_max: int >= 1; seed: int = 0; seed2: int = 0",
               Sampler<LogUniformClasses>),
    StatefulOp("LearnedUnigramCandidateSampler",
               "(true_classes: int64) -> (sampled_candidates: int64, "
               "true_expected_count: float32, sampled_expected_count: float32)",
               "num_true: int >= 1; num_sampled: int >= 1; unique: bool; "
               "range_max: int >= 1; seed: int = 0; seed2: int = 0",
               Sampler<LearnedClasses>),
    StatefulOp(
        "FixedUnigramCandidateSampler",
        "(true_classes: int64) -> (sampled_candidates: int64, "
        "true_expected_count: float32, sampled_expected_count: float32)",
        "num_true: int >= 1; num_sampled: int >= 1; unique: bool; range_max: "
        "int >= 1; vocab_file: string = ''; distortion: float = 1.0; "
        "num_reserved_ids: int = 0; num_shards: int >= 1 = 1; shard: int >= 0 "
        "= 0; unigrams: list(float) = []; seed: int = 0; seed2: int = 0",
        Sampler<FixedClasses>),
    StatefulOp("AllCandidateSampler",
               "(true_classes: int64) -> (sampled_candidates: int64, "
               "true_expected_count: float32, sampled_expected_count: float32)",
               "num_true: int >= 1; num_sampled: int >= 1; unique: bool; seed: "
               "int = 0; seed2: int = 0",
               WithAttrs<SampleAll>),
    PureOp("ComputeAccidentalHits",
           "(true_classes: int64, sampled_candidates: int64) -> (indices: "
           "int32, ids: int64, weights: float32)",
           "num_true: int; seed: int = 0; seed2: int = 0",
           WithAttrs<AccidentalHits>),
};

}  // namespace
}  // namespace stepscope
