// The datasets that select, join, group or reorder the elements of others.

#include <algorithm>
#include <deque>
#include <limits>
#include <mutex>
#include <utility>

#include "absl/random/random.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/list/held_element.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/portable/philox.h"

namespace stepscope {
namespace {

// For the ops that only tell TensorFlow how to be fast.
absl::Status Same(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.open = input->open;
  dataset.cardinality = input->cardinality;
  if (node.attrs.Find("serialized_options") != nullptr)
    dataset.options += node.attrs.String("serialized_options");
  return absl::OkStatus();
}

// For the loops that may pass many elements before they give one.
NextElement NextUnlessStopped(const Cursor& cursor,
                              const ElementRequest& request) {
  RETURN_IF_ERROR(request.resources.cancellation.status());
  return cursor(request);
}

absl::Status Fill(const Cursor& cursor, const ElementRequest& request,
                  int64_t size, std::deque<HeldElement>& held) {
  while (size < 0 || std::ssize(held) < size) {
    ASSIGN_OR_RETURN(std::optional<Element> next,
                     NextUnlessStopped(cursor, request));
    if (!next) break;
    ASSIGN_OR_RETURN(
        HeldElement element,
        HeldElement::Create(*std::move(next), request.resources.allocator));
    held.push_back(std::move(element));
  }
  return absl::OkStatus();
}

absl::Status Repeat(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t count, node.Integer(1, "the count"));
  const int64_t each = input->cardinality;
  if (count == 0 || each == 0) {
    dataset.cardinality = 0;
  } else if (count < 0 || each == kInfinite) {
    dataset.cardinality = kInfinite;
  } else if (each > 0 && count <= std::numeric_limits<int64_t>::max() / each) {
    dataset.cardinality = count * each;
  }
  dataset.open = [=] {
    return [=, left = count, cursor = Cursor()](
               const ElementRequest& request) mutable -> NextElement {
      while (left != 0) {
        const bool is_fresh = cursor == nullptr;
        if (is_fresh) cursor = input->open();
        NextElement next = NextUnlessStopped(cursor, request);
        if (!next.ok() || *next) return next;
        cursor = nullptr;
        // An empty input would be repeated forever.
        if (left > 0 || is_fresh) left = std::max<int64_t>(left - 1, 0);
      }
      return std::nullopt;
    };
  };
  return absl::OkStatus();
}

// For both, a negative count means all.
absl::Status Take(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t count, node.Integer(1, "the count"));
  const int64_t had = input->cardinality;
  dataset.cardinality =
      count >= 0 && (had == kInfinite || had > count) ? count : had;
  dataset.open = [=] {
    return [left = count, cursor = input->open()](
               const ElementRequest& request) mutable -> NextElement {
      if (left == 0) return std::nullopt;
      NextElement next = cursor(request);
      if (next.ok() && left > 0) --left;
      return next;
    };
  };
  return absl::OkStatus();
}

absl::Status Skip(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t count, node.Integer(1, "the count"));
  const int64_t had = input->cardinality;
  dataset.cardinality =
      had < 0 ? had : std::max<int64_t>(had - (count < 0 ? had : count), 0);
  dataset.open = [=] {
    return [left = count, cursor = input->open()](
               const ElementRequest& request) mutable -> NextElement {
      if (left < 0) return std::nullopt;
      for (; left > 0; --left) {
        NextElement next = NextUnlessStopped(cursor, request);
        if (!next.ok() || !*next) return next;
      }
      return cursor(request);
    };
  };
  return absl::OkStatus();
}

absl::Status Concatenate(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto first, node.Input(0));
  ASSIGN_OR_RETURN(const auto second, node.Input(1));
  const auto [low, high] = std::minmax(first->cardinality, second->cardinality);
  if (low == kInfinite || high == kInfinite) {
    dataset.cardinality = kInfinite;
  } else if (low >= 0 && low <= std::numeric_limits<int64_t>::max() - high) {
    dataset.cardinality = low + high;
  }
  dataset.open = [=] {
    return [head = first->open(),
            tail = second->open()](const ElementRequest& request) {
      NextElement next = head(request);
      return !next.ok() || *next ? next : tail(request);
    };
  };
  return absl::OkStatus();
}

absl::Status Zip(const DatasetNode& node, Dataset& dataset) {
  std::vector<std::shared_ptr<const Dataset>> inputs;
  int64_t& least = dataset.cardinality = kInfinite;
  for (int i = 0; i < node.context.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(inputs.emplace_back(), node.Input(i));
    if (const int64_t each = inputs.back()->cardinality; each != kInfinite)
      least = least == kInfinite ? each : std::min(least, each);
  }
  dataset.open = [=] {
    std::vector<Cursor> cursors(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) cursors[i] = inputs[i]->open();
    return [cursors = std::move(cursors)](
               const ElementRequest& request) -> NextElement {
      Element joined;
      for (const Cursor& cursor : cursors) {
        ASSIGN_OR_RETURN(const std::optional<Element> next, cursor(request));
        if (!next) return std::nullopt;
        joined.insert(joined.end(), next->begin(), next->end());
      }
      return joined;
    };
  };
  return absl::OkStatus();
}

NextElement Stack(const std::deque<HeldElement>& rows,
                  const ElementRequest& request) {
  Element batch;
  for (size_t component = 0; component < rows[0].tensors.size(); ++component) {
    std::vector<Tensor> parts;
    for (const auto& [row, charge] : rows) {
      if (row.size() != rows[0].tensors.size())
        return InvalidArgument(
            "only elements with as many tensors in each make a batch");
      parts.push_back(row[component]);
    }
    const auto packed = Evaluate("Pack", {}, parts, request.resources);
    RETURN_IF_ERROR(WithContext(packed.status(), "cannot make a batch"));
    batch.push_back((*packed)[0]);
  }
  return batch;
}

absl::Status Batch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t size, node.Integer(1, "the batch size"));
  const Tensor& drop_remainder = node.context.input(2);
  if (size < 1 || drop_remainder.num_elements() != 1)
    return InvalidArgument(
        "the batch size must be positive, and drop_remainder a scalar");
  const int64_t least = *drop_remainder.data<bool>() ? size : 1;
  const int64_t had = input->cardinality;
  dataset.cardinality =
      had < 0 ? had : had / size + (had % size >= least ? 1 : 0);
  dataset.open = [=] {
    return [=, cursor = input->open()](
               const ElementRequest& request) -> NextElement {
      std::deque<HeldElement> rows;
      RETURN_IF_ERROR(Fill(cursor, request, size, rows));
      if (std::ssize(rows) < least) return std::nullopt;
      return Stack(rows, request);
    };
  };
  return absl::OkStatus();
}

// Gives each pass over a shuffled dataset its generator, as TensorFlow does.
class Seeds {
 public:
  Seeds(int64_t seed, int64_t seed2, bool reshuffles)
      : source_(seed == 0 && seed2 == 0
                    ? absl::Uniform<uint64_t>(absl::BitGen())
                    : seed,
                seed2, 0),
        reshuffles_(reshuffles) {}

  Philox ForNextPass() {
    const std::lock_guard lock(mutex_);
    if (!reshuffles_) return source_;
    const uint32_t key = source_.NextWord();
    return {key, source_.NextWord(), 0};
  }

 private:
  std::mutex mutex_;
  Philox source_;
  const bool reshuffles_;
};

absl::Status Shuffle(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t size, node.Integer(1, "the buffer size"));
  ASSIGN_OR_RETURN(const int64_t seed, node.Integer(2, "the seed"));
  ASSIGN_OR_RETURN(const int64_t seed2, node.Integer(3, "the second seed"));
  if (size < 1 && size != kUnknownCardinality)
    return InvalidArgument("the buffer size must be positive, not ", size);
  const auto seeds = std::make_shared<Seeds>(
      seed, seed2, node.attrs.Bool("reshuffle_each_iteration"));
  dataset.cardinality = input->cardinality;
  dataset.open = [=] {
    return [size, cursor = input->open(), random = seeds->ForNextPass(),
            held = std::make_shared<std::deque<HeldElement>>()](
               const ElementRequest& request) mutable -> NextElement {
      RETURN_IF_ERROR(Fill(cursor, request, size, *held));
      if (held->empty()) return std::nullopt;
      std::swap(held->front(), (*held)[random.NextWord() % held->size()]);
      Element chosen = std::move(held->front().tensors);
      held->pop_front();
      return chosen;
    };
  };
  return absl::OkStatus();
}

// The first pass that reaches the end gives the elements of all later ones.
absl::Status Cache(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  const Tensor& file = node.context.input(1);
  if (file.num_elements() != 1 || !file.data<std::string>()->empty())
    return Unimplemented("a dataset is cached in memory only; name no file");
  struct Store {
    std::mutex mutex;
    std::shared_ptr<const std::deque<HeldElement>> whole;
  };
  dataset.cardinality = input->cardinality;
  dataset.open = [=, store = std::make_shared<Store>()]() -> Cursor {
    if (const std::lock_guard lock(store->mutex); store->whole != nullptr) {
      return [whole = store->whole,
              next = size_t{0}](const ElementRequest&) mutable -> NextElement {
        if (next == whole->size()) return std::nullopt;
        return (*whole)[next++].tensors;
      };
    }
    return [store, cursor = input->open(),
            seen = std::make_shared<std::deque<HeldElement>>()](
               const ElementRequest& request) -> NextElement {
      const int64_t before = std::ssize(*seen);
      RETURN_IF_ERROR(Fill(cursor, request, before + 1, *seen));
      if (std::ssize(*seen) > before) return seen->back().tensors;
      const std::lock_guard lock(store->mutex);
      if (store->whole == nullptr) store->whole = seen;
      return std::nullopt;
    };
  };
  return absl::OkStatus();
}

constexpr std::string_view kOfOne =
    "(input_dataset: variant) -> (handle: variant)";
constexpr std::string_view kWithCount =
    "(input_dataset: variant, count: int64) -> (handle: variant)";
constexpr std::string_view kAttrs = STEPSCOPE_DATASET_ATTRS;
constexpr std::string_view kShuffleAttrs =
    "reshuffle_each_iteration: bool = true; " STEPSCOPE_DATASET_ATTRS;

const OpRegistration kOps = {
    DatasetOp<Same>("OptionsDataset", kOfOne,
                    "serialized_options: string; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Same>(
        "PrefetchDataset",
        "(input_dataset: variant, buffer_size: int64) -> (handle: variant)",
        "slack_period: int = 0; legacy_autotune: bool = true; buffer_size_min: "
        "int = 0; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Repeat>("RepeatDataset", kWithCount, kAttrs),
    DatasetOp<Take>("TakeDataset", kWithCount, kAttrs),
    DatasetOp<Skip>("SkipDataset", kWithCount, kAttrs),
    DatasetOp<Concatenate>("ConcatenateDataset",
                           "(input_dataset: variant, another_dataset: variant) "
                           "-> (handle: variant)",
                           kAttrs),
    DatasetOp<Zip>("ZipDataset",
                   "(input_datasets: N * variant) -> (handle: variant)",
                   "N: int >= 1; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Batch>("BatchDatasetV2",
                     "(input_dataset: variant, batch_size: int64, "
                     "drop_remainder: bool) -> (handle: variant)",
                     "parallel_copy: bool = false; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Shuffle>("ShuffleDataset",
                       "(input_dataset: variant, buffer_size: int64, seed: "
                       "int64, seed2: int64) -> (handle: variant)",
                       kShuffleAttrs),
    DatasetOp<Shuffle>(
        "ShuffleDatasetV3",
        "(input_dataset: variant, buffer_size: int64, seed: int64, seed2: "
        "int64, seed_generator: resource) -> (handle: variant)",
        kShuffleAttrs, true),
    DatasetOp<Cache>("CacheDatasetV2",
                     "(input_dataset: variant, filename: string, cache: "
                     "resource) -> (handle: variant)",
                     kAttrs, true),
};

}  // namespace
}  // namespace stepscope
