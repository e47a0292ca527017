// The datasets that draw random numbers. With a seed, they draw TensorFlow's.

#include <mutex>
#include <utility>

#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/data/sequence_ops.h"
#include "runtime/kernels/random/index_shuffle.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/portable/distributions.h"

namespace stepscope {
namespace {

// Gives each pass over a dataset its two seeds. Thread-safe.
class Seeds final : public Object {
 public:
  static constexpr std::string_view kKind = "a seed generator";
  std::string_view kind() const override { return kKind; }

  // The two seeds are in `inputs`, from `first` on.
  static absl::StatusOr<std::shared_ptr<Seeds>> Of(
      absl::Span<const Tensor> inputs, int first, bool changes) {
    ASSIGN_OR_RETURN(const int64_t seed,
                     ScalarOf<int64_t>(inputs[first], "the seed"));
    ASSIGN_OR_RETURN(const int64_t seed2,
                     ScalarOf<int64_t>(inputs[first + 1], "the second seed"));
    return std::make_shared<Seeds>(SeededGenerator(seed, seed2), changes);
  }

  Seeds(Philox source, bool changes) : source_(source), changes_(changes) {}

  Philox ForNextPass() {
    const std::lock_guard lock(mutex_);
    if (!changes_) return source_;
    const uint32_t key = source_.NextWord();
    return {key, source_.NextWord(), 0};
  }

  void Keep(Bookmark& bookmark) {
    const std::lock_guard lock(mutex_);
    bookmark.Keep(source_);
  }

 private:
  std::mutex mutex_;
  Philox source_;
  const bool changes_;
};

// The generator of one pass. A bookmark keeps the seeds of later passes too.
struct PassRandom {
  explicit PassRandom(std::shared_ptr<Seeds> of_dataset)
      : seeds(std::move(of_dataset)), words(seeds->ForNextPass()) {}

  void Keep(Bookmark& bookmark) { bookmark.Keep(*seeds, words); }

  std::shared_ptr<Seeds> seeds;
  Philox words;
};

// The node's last input may be a generator, which then replaces its seeds.
absl::StatusOr<std::shared_ptr<Seeds>> SeedsOf(const DatasetNode& node,
                                               int first, bool changes) {
  const Tensor& last = node.inputs.back();
  if (last.dtype() != DType::kResource ||
      (last.object() == nullptr && first + 2 < node.num_inputs()))
    return Seeds::Of(node.inputs, first, changes);
  ASSIGN_OR_RETURN(Seeds * seeds, ObjectOf<Seeds>(last));
  return std::shared_ptr<Seeds>(*last.data<ObjectElement>(), seeds);
}

absl::Status NewSeeds(KernelContext& context) {
  bool changes = true;
  if (context.num_inputs() > 2) {
    ASSIGN_OR_RETURN(changes, ScalarOf<bool>(context.input(2), "reshuffle"));
  }
  ASSIGN_OR_RETURN(auto seeds, Seeds::Of(InputsOf(context), 0, changes));
  RETURN_IF_ERROR(
      SetOutputToObject(context, 0, DType::kResource, std::move(seeds)));
  return SetOutputToObject(context, 1, DType::kVariant, nullptr);
}

absl::Status Shuffle(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t size, node.Integer(1, "the buffer size"));
  if (size < 1 && size != kUnknownCardinality)
    return InvalidArgument("the buffer size must be greater than zero, not ",
                           size);
  ASSIGN_OR_RETURN(const auto seeds,
                   SeedsOf(node, 2, node.Flag("reshuffle_each_iteration")));
  dataset.cardinality = input->cardinality;
  dataset.stage = "Shuffle";
  dataset.open = [=] {
    return CursorOf(
        [size](const ElementRequest& request, const Cursor& cursor,
               PassRandom& random, HeldElements& held) -> NextElement {
          RETURN_IF_ERROR(Fill(cursor, request, size, held));
          if (held.empty()) return std::nullopt;
          std::swap(held.front(), held[random.words.NextWord() % held.size()]);
          Element chosen = std::move(held.front().tensors);
          held.pop_front();
          return chosen;
        },
        input->open(), PassRandom(seeds), HeldElements());
  };
  return absl::OkStatus();
}

absl::Status ShuffleAndRepeat(const DatasetNode& node, Dataset& dataset) {
  DatasetNode shuffle = {
      std::make_shared<DatasetNode::Op>(Shuffle, node.attrs()), node.inputs};
  ASSIGN_OR_RETURN(const Tensor shuffled, shuffle.Build());
  return RepeatDataset({node.op, {shuffled, node.inputs[4]}}, dataset);
}

absl::Status GlobalShuffle(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  RETURN_IF_ERROR(CheckRandomAccess(*input));
  const int64_t count = dataset.cardinality = input->cardinality;
  if (count == 0)
    return InvalidArgument("an empty dataset cannot be shuffled globally");
  ASSIGN_OR_RETURN(const auto seeds,
                   SeedsOf(node, 1, node.Flag("reshuffle_each_iteration")));
  dataset.stage = "GlobalShuffle";
  dataset.open = [=] {
    const PassRandom first(seeds);
    return CursorOf(
        [input](const ElementRequest& request, Index& next, const PassRandom& a,
                const PassRandom& b) -> NextElement {
          if (next.at_end()) return std::nullopt;
          constexpr int kRounds = 8;
          const std::array keys = {static_cast<uint32_t>(a.words.State()[0]),
                                   static_cast<uint32_t>(a.words.State()[2]),
                                   static_cast<uint32_t>(b.words.State()[0])};
          return input->at(static_cast<int64_t>(ShuffledIndex(
                               next.value++, keys, next.size - 1, kRounds)),
                           request);
        },
        Index{.size = count}, first, PassRandom(seeds));
  };
  return absl::OkStatus();
}

absl::Status Random(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto seeds,
                   SeedsOf(node, 0, node.Flag("rerandomize_each_iteration")));
  dataset.cardinality = kInfinite;
  dataset.stage = "Random";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest&, PassRandom& random) -> NextElement {
          return Element{Tensor::Scalar<int64_t>(random.words.NextWord())};
        },
        PassRandom(seeds));
  };
  return absl::OkStatus();
}

absl::Status Sample(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const float rate,
                   ScalarOf<float>(node.inputs[1], "the rate"));
  ASSIGN_OR_RETURN(const auto seeds, SeedsOf(node, 2, /*changes=*/false));
  dataset.stage = "Sampling";
  dataset.open = [=] {
    return CursorOf(
        [rate](const ElementRequest& request, const Cursor& cursor,
               PassRandom& random) -> NextElement {
          while (true) {
            NextElement next = NextUnlessStopped(cursor, request);
            if (!next.ok() || !*next || DrawUnit<float>(random.words) < rate)
              return next;
          }
        },
        input->open(), PassRandom(seeds));
  };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    OpaqueOp("AnonymousSeedGenerator",
             "(seed: int64, seed2: int64, reshuffle: bool) -> (handle: "
             "resource, deleter: variant)",
             "", FromFunction<NewSeeds>),
    OpaqueOp(
        "AnonymousRandomSeedGenerator",
        "(seed: int64, seed2: int64) -> (handle: resource, deleter: variant)",
        "", FromFunction<NewSeeds>),
    DatasetOp<Shuffle>(
        "ShuffleDataset",
        "(input_dataset: variant, buffer_size: int64, seed: int64, seed2: "
        "int64) -> (handle: variant)",
        "reshuffle_each_iteration: bool = true; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Shuffle>("ShuffleDatasetV2",
                       "(input_dataset: variant, buffer_size: int64, "
                       "seed_generator: resource) -> (handle: variant)",
                       STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<Shuffle>(
        "ShuffleDatasetV3",
        "(input_dataset: variant, buffer_size: int64, seed: int64, seed2: "
        "int64, seed_generator: resource) -> (handle: variant)",
        "reshuffle_each_iteration: bool = true; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<ShuffleAndRepeat>(
        "ShuffleAndRepeatDataset",
        "(input_dataset: variant, buffer_size: int64, seed: int64, seed2: "
        "int64, count: int64) -> (handle: variant)",
        "reshuffle_each_iteration: bool = true; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<ShuffleAndRepeat>(
        "ShuffleAndRepeatDatasetV2",
        "(input_dataset: variant, buffer_size: int64, seed: int64, seed2: "
        "int64, count: int64, seed_generator: resource) -> (handle: variant)",
        "reshuffle_each_iteration: bool = true; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<GlobalShuffle>(
        "GlobalShuffleDataset",
        "(input_dataset: variant, seed: int64, seed2: int64, seed_generator: "
        "resource) -> (handle: variant)",
        "reshuffle_each_iteration: bool = true; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Random>("RandomDataset",
                      "(seed: int64, seed2: int64) -> (handle: variant)",
                      STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<Random>(
        "RandomDatasetV2",
        "(seed: int64, seed2: int64, seed_generator: resource) -> (handle: "
        "variant)",
        "rerandomize_each_iteration: bool = false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Sample>("SamplingDataset",
                      "(input_dataset: variant, rate: float32, seed: int64, "
                      "seed2: int64) -> (handle: variant)",
                      STEPSCOPE_ELEMENT_ATTRS),
};

}  // namespace
}  // namespace stepscope
