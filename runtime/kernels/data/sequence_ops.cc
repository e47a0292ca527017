// The datasets that pass on all or some of the elements of one other, in order.

#include "runtime/kernels/data/sequence_ops.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/log/absl_log.h"
#include "runtime/core/memory_charge.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/data/run_ahead.h"

namespace stepscope {
namespace {

// For the ops that only tell TensorFlow how to be fast.
absl::Status Same(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.open = input->open;
  dataset.at = input->at;
  dataset.cardinality = input->cardinality;
  if (node.Has("serialized_options"))
    dataset.options += node.attrs().String("serialized_options");
  return absl::OkStatus();
}

absl::Status Prefetch(const DatasetNode& node, Dataset& dataset) {
  RETURN_IF_ERROR(Same(node, dataset));
  ASSIGN_OR_RETURN(const int64_t size, node.Integer(1, "the buffer size"));
  if (size < kAutotune)
    return InvalidArgument(
        "the buffer size must be 0 or more, or AUTOTUNE, not ", size);
  if (size == 0) return absl::OkStatus();
  dataset.stage = "Prefetch";
  dataset.open = [size, open = dataset.open] {
    return RunAhead::Open(open(), {.capacity = size});
  };
  return absl::OkStatus();
}

// Lets the dataset be read in any order if its input can. Its element i is the
// input's `source(i)`.
void SetReindexed(const std::shared_ptr<const Dataset>& input,
                  std::function<int64_t(int64_t)> source, Dataset& dataset) {
  if (!CheckRandomAccess(*input).ok()) return;
  dataset.at = [input, source = std::move(source)](
                   int64_t index, const ElementRequest& request) {
    return input->at(source(index), request);
  };
}

// For both, a negative count means all.
absl::Status Take(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t count, node.Integer(1, "the count"));
  const int64_t had = input->cardinality;
  dataset.cardinality =
      count >= 0 && (had == kInfinite || had > count) ? count : had;
  dataset.stage = "Take";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest& request, int64_t& left,
           Cursor& cursor) -> NextElement {
          if (left == 0) return std::nullopt;
          NextElement next = cursor(request);
          if (next.ok() && left > 0) --left;
          if (left == 0) cursor.Close();
          return next;
        },
        count, input->open());
  };
  SetReindexed(input, std::identity(), dataset);
  return absl::OkStatus();
}

absl::Status Skip(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t count, node.Integer(1, "the count"));
  const int64_t had = input->cardinality;
  dataset.cardinality =
      had < 0 ? had : std::max<int64_t>(had - (count < 0 ? had : count), 0);
  dataset.stage = "Skip";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest& request, int64_t& left,
           const Cursor& cursor) -> NextElement {
          if (left < 0) return std::nullopt;
          for (; left > 0; --left) {
            NextElement next = NextUnlessStopped(cursor, request);
            if (!next.ok() || !*next) return next;
          }
          return cursor(request);
        },
        count, input->open());
  };
  SetReindexed(
      input, [count](int64_t index) { return index + count; }, dataset);
  return absl::OkStatus();
}

absl::Status Shard(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t shards,
                   node.Positive(1, "the number of shards"));
  ASSIGN_OR_RETURN(const int64_t own, node.Integer(2, "the index"));
  if (own < 0 || own >= shards)
    return InvalidArgument("the index must be between 0 and ", shards - 1,
                           ", not ", own);
  const int64_t had = input->cardinality;
  if (node.Flag("require_non_empty") && had >= 0 && had < shards)
    return InvalidArgument("there are ", had, " files for ", shards,
                           " shards; shard by data instead");
  dataset.cardinality =
      had < 0 ? had : had / shards + (own < had % shards ? 1 : 0);
  dataset.stage = "Shard";
  dataset.open = [=] {
    return CursorOf(
        [=](const ElementRequest& request, const Cursor& cursor,
            int64_t& index) -> NextElement {
          while (true) {
            NextElement next = NextUnlessStopped(cursor, request);
            if (!next.ok() || !*next) return next;
            if (index++ % shards == own) return next;
          }
        },
        input->open(), int64_t{0});
  };
  SetReindexed(
      input, [=](int64_t index) { return own + index * shards; }, dataset);
  return absl::OkStatus();
}

// Returns the dataset with a shard of its source's files, or no value if its
// source is no list of files.
absl::StatusOr<Tensor> WithShardOfFiles(const Tensor& handle,
                                        DatasetNode shard) {
  const auto* dataset = dynamic_cast<const Dataset*>(handle.object());
  if (dataset == nullptr || dataset->origin.op == nullptr) return Tensor();
  if (dataset->origin.Flag("is_files")) {
    shard.inputs[0] = handle;
    return shard.Build();
  }
  DatasetNode rebuilt = dataset->origin;
  bool has_files = false;
  for (Tensor& input : rebuilt.inputs) {
    if (dynamic_cast<const Dataset*>(input.object()) == nullptr) continue;
    ASSIGN_OR_RETURN(input, WithShardOfFiles(input, shard));
    if (!input.has_value()) return Tensor();
    has_files = true;
  }
  return has_files ? rebuilt.Build() : Tensor();
}

absl::Status AutoShard(const DatasetNode& node, Dataset& dataset) {
  // The values of tf.data.experimental.AutoShardPolicy.
  enum Policy { kOff = -1, kAuto, kFile, kData };
  const int64_t policy = node.attrs().Int("auto_shard_policy");
  ASSIGN_OR_RETURN(const int64_t workers,
                   node.Positive(1, "the number of workers"));
  if (policy == kOff || workers == 1) return Same(node, dataset);
  if (policy == kData) return Shard(node, dataset);
  if (policy != kAuto && policy != kFile)
    return Unimplemented(
        "a dataset is sharded by file or by data, and not by hints");
  ASSIGN_OR_RETURN(
      const Tensor sharded,
      WithShardOfFiles(node.inputs[0],
                       {std::make_shared<DatasetNode::Op>(
                            Shard, Attrs{{"require_non_empty", true}}),
                        node.inputs}));
  if (sharded.has_value()) return Same({node.op, {sharded}}, dataset);
  return policy == kAuto ? Shard(node, dataset)
                         : NotFound(
                               "the dataset does not begin with a list of "
                               "files; shard it by data");
}

absl::Status AssertCardinality(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t promised, node.Integer(1, "the cardinality"));
  dataset.cardinality = promised;
  if (promised == input->cardinality) dataset.at = input->at;
  dataset.open = [=] {
    return CursorOf(
        [promised](const ElementRequest& request, const Cursor& cursor,
                   int64_t& seen) -> NextElement {
          ASSIGN_OR_RETURN(std::optional<Element> next, cursor(request));
          if (next) ++seen;
          if (next ? promised == kInfinite || seen <= promised
                   : seen == promised)
            return next;
          return FailedPrecondition(
              "the dataset was said to have ",
              promised == kInfinite ? "endless" : absl::StrCat(promised),
              " elements, but has ", next ? "at least " : "only ", seen);
        },
        input->open(), int64_t{0});
  };
  return absl::OkStatus();
}

absl::Status IgnoreErrors(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.open = [=, logs = node.Flag("log_warning")] {
    return CursorOf(
        [logs](const ElementRequest& request,
               const Cursor& cursor) -> NextElement {
          while (true) {
            NextElement next = cursor(request);
            // A step's own deadline is no fault of an element.
            if (next.ok() || absl::IsDeadlineExceeded(next.status()))
              return next;
            RETURN_IF_ERROR(request.resources.cancellation.status());
            ABSL_LOG_IF(WARNING, logs)
                << "A dataset ignores an error: " << next.status().message();
          }
        },
        input->open());
  };
  return absl::OkStatus();
}

struct Seen {
  absl::Status Add(std::string_view bytes, Allocator& allocator) {
    values.emplace(bytes);
    return charge.Resize(
        allocator, charge.bytes() + bytes.size() + 2.0 * sizeof(std::string));
  }

  void Keep(Bookmark& bookmark) {
    std::vector<std::string> listed(values.begin(), values.end());
    bookmark.Keep(listed);
    if (!bookmark.is_restoring()) return;
    for (const std::string& bytes : listed)
      bookmark.Fail(Add(bytes, bookmark.request().resources.allocator));
  }

  absl::flat_hash_set<std::string> values;
  MemoryCharge charge;
};

absl::Status Unique(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  const std::vector<DType>& dtypes = node.attrs().TypeList("output_types");
  if (dtypes.size() != 1 ||
      !(kIndexTypes + Types<std::string>()).Contains(dtypes[0]))
    return InvalidArgument(
        "only elements of one int32, int64 or string component can be made "
        "unique");
  dataset.stage = "Unique";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest& request, const Cursor& cursor,
           Seen& seen) -> NextElement {
          while (true) {
            NextElement next = NextUnlessStopped(cursor, request);
            if (!next.ok() || !*next) return next;
            const Tensor& value = (*next)->front();
            RETURN_IF_ERROR(CheckRank(value, 0, "an element"));
            const std::string_view bytes =
                value.dtype() == DType::kString
                    ? *value.data<std::string>()
                    : std::string_view(value.data<char>(), value.num_bytes());
            if (seen.values.contains(bytes)) continue;
            RETURN_IF_ERROR(seen.Add(bytes, request.resources.allocator));
            return next;
          }
        },
        input->open(), Seen());
  };
  return absl::OkStatus();
}

// One of the passes over a repeated dataset. It is opened when first read.
struct Repetition {
  void Keep(Bookmark& bookmark) {
    cursor.Keep(bookmark, [&] { return dataset->open(); });
  }

  std::shared_ptr<const Dataset> dataset;
  Cursor cursor;
};

const OpRegistration kOps = {
    DatasetOp<Same>(
        "RewriteDataset",
        "(input_dataset: variant, rewrite_name: string) -> (handle: variant)",
        STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>("OptionsDataset",
                    "(input_dataset: variant) -> (handle: variant)",
                    "serialized_options: string; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Same>("FinalizeDataset",
                    "(input_dataset: variant) -> (handle: variant)",
                    "has_captured_ref: bool = false; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>("ModelDataset",
                    "(input_dataset: variant) -> (handle: variant)",
                    "algorithm: int = 0; cpu_budget: int = 0; ram_budget: int "
                    "= 0; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>(
        "OptimizeDataset",
        "(input_dataset: variant, optimizations: string) -> (handle: variant)",
        "optimization_configs: list(string) = []; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>(
        "OptimizeDatasetV2",
        "(input_dataset: variant, optimizations_enabled: string, "
        "optimizations_disabled: string, optimizations_default: string) -> "
        "(handle: variant)",
        "optimization_configs: list(string) = []; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>("MaxIntraOpParallelismDataset",
                    "(input_dataset: variant, max_intra_op_parallelism: int64) "
                    "-> (handle: variant)",
                    STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>(
        "PrivateThreadPoolDataset",
        "(input_dataset: variant, num_threads: int64) -> (handle: variant)",
        STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Same>("WrapDatasetVariant",
                    "(input_handle: variant) -> (output_handle: variant)", ""),
    DatasetOp<Same>("UnwrapDatasetVariant",
                    "(input_handle: variant) -> (output_handle: variant)", ""),
    DatasetOp<Prefetch>(
        "PrefetchDataset",
        "(input_dataset: variant, buffer_size: int64) -> (handle: variant)",
        "slack_period: int = 0; legacy_autotune: bool = true; buffer_size_min: "
        "int = 0; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<RepeatDataset>(
        "RepeatDataset",
        "(input_dataset: variant, count: int64) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Take>(
        "TakeDataset",
        "(input_dataset: variant, count: int64) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Skip>(
        "SkipDataset",
        "(input_dataset: variant, count: int64) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Shard>(
        "ShardDataset",
        "(input_dataset: variant, num_shards: int64, index: int64) -> (handle: "
        "variant)",
        "require_non_empty: bool = false; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<AutoShard>("AutoShardDataset",
                         "(input_dataset: variant, num_workers: int64, index: "
                         "int64) -> (handle: variant)",
                         "auto_shard_policy: int = 0; num_replicas: int = "
                         "0; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<AssertCardinality>(
        "AssertCardinalityDataset",
        "(input_dataset: variant, cardinality: int64) -> (handle: variant)",
        STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<IgnoreErrors>(
        "IgnoreErrorsDataset", "(input_dataset: variant) -> (handle: variant)",
        "log_warning: bool = false; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Unique>("UniqueDataset",
                      "(input_dataset: variant) -> (handle: variant)",
                      STEPSCOPE_DATASET_ATTRS),
};

}  // namespace

absl::Status RepeatDataset(const DatasetNode& node, Dataset& dataset) {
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
  dataset.stage = "Repeat";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest& request, int64_t& left,
           Repetition& pass) -> NextElement {
          while (left != 0) {
            const bool is_fresh = !pass.cursor.is_open();
            if (is_fresh) pass.cursor = pass.dataset->open();
            NextElement next = NextUnlessStopped(pass.cursor, request);
            if (!next.ok() || *next) return next;
            pass.cursor.Close();
            // An empty input would be repeated forever.
            if (left > 0 || is_fresh) left = std::max<int64_t>(left - 1, 0);
          }
          return std::nullopt;
        },
        count, Repetition{input});
  };
  SetReindexed(input, [each](int64_t index) { return index % each; }, dataset);
  return absl::OkStatus();
}

}  // namespace stepscope
