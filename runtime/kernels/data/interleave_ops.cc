// The datasets that turn each element of another into a dataset, and join
// those.

#include <algorithm>
#include <chrono>
#include <deque>
#include <semaphore>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "runtime/core/machine.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/data/run_ahead.h"

namespace stepscope {
namespace {

struct Interleaving {
  ElementFunction function;
  int64_t cycle_length = 1;
  int64_t block_length = 1;
  // How many parts are read at once. With none, nothing runs ahead.
  int64_t threads = 0;
  // The elements that each part buffers, and the parts that are opened early.
  int64_t buffered_elements = 0;
  int64_t early_parts = 0;
};

// Takes a block from each open part in turn. A part that ends gives its place
// to the next. The order is the same whether or not the parts run ahead.
class Interleaver {
 public:
  Interleaver(Cursor input, Interleaving how)
      : input_(std::move(input)),
        how_(std::move(how)),
        turns_(std::make_shared<std::counting_semaphore<>>(
            std::min<int64_t>(how_.threads, INT16_MAX))) {}

  NextElement operator()(const ElementRequest& request) {
    while (true) {
      RETURN_IF_ERROR(request.resources.cancellation.status());
      OpenParts(request);
      if (open_ == 0 && upcoming_.empty() && has_ended_) return std::nullopt;
      if (place_ == std::ssize(cycle_) && (!upcoming_.empty() || !has_ended_))
        cycle_.emplace_back();
      if (place_ == std::ssize(cycle_)) place_ = 0;
      Cursor& part = cycle_[place_];
      if (part == nullptr) {
        if (upcoming_.empty() && !has_ended_) OpenPart(request);
        if (upcoming_.empty()) {
          Advance();
          continue;
        }
        absl::StatusOr<Cursor> opened = std::move(upcoming_.front());
        upcoming_.pop_front();
        ASSIGN_OR_RETURN(part, std::move(opened));
        ++open_;
      }
      NextElement next = part(request);
      if (next.ok() && !*next) {
        part = nullptr;
        --open_;
        Advance();
        continue;
      }
      // In TensorFlow an error takes a place in the block only if parts run
      // ahead.
      if (next.ok() || how_.threads != 0) ++taken_;
      if (taken_ == how_.block_length) Advance();
      return next;
    }
  }

 private:
  void Advance() {
    taken_ = 0;
    place_ = (place_ + 1) % how_.cycle_length;
  }

  void OpenParts(const ElementRequest& request) {
    if (how_.threads == 0) return;
    while (!has_ended_ &&
           open_ + std::ssize(upcoming_) - how_.early_parts <
               how_.cycle_length &&
           (upcoming_.empty() || upcoming_.back().ok()))
      OpenPart(request);
  }

  void OpenPart(const ElementRequest& request) {
    NextElement source = NextUnlessStopped(input_, request);
    if (!source.ok()) {
      upcoming_.emplace_back(source.status());
    } else if (!*source) {
      has_ended_ = true;
    } else if (how_.threads == 0) {
      upcoming_.push_back(
          how_.function.CallForCursor(**std::move(source), request));
    } else {
      const RunAhead part(Deferred(**std::move(source)),
                          {.capacity = how_.buffered_elements, .pace = pace_});
      part.Start(request);
      upcoming_.emplace_back(part);
    }
  }

  // Returns a cursor that calls the function only when it is first read, and
  // that waits for a turn.
  Cursor Deferred(Element source) const {
    return [function = how_.function, turns = turns_,
            source = std::optional(std::move(source)), part = Cursor()](
               const ElementRequest& request) mutable -> NextElement {
      while (!turns->try_acquire_for(std::chrono::milliseconds(10)))
        RETURN_IF_ERROR(request.resources.cancellation.status());
      const absl::Cleanup release = [&] { turns->release(); };
      if (source) {
        ASSIGN_OR_RETURN(
            part, function.CallForCursor(*std::exchange(source, {}), request));
      }
      if (part == nullptr) return std::nullopt;
      return part(request);
    };
  }

  Cursor input_;
  Interleaving how_;
  std::shared_ptr<std::counting_semaphore<>> turns_;
  std::shared_ptr<RunAhead::Pace> pace_ = std::make_shared<RunAhead::Pace>(0);
  // It grows to the cycle's length as parts come.
  std::vector<Cursor> cycle_;
  std::deque<absl::StatusOr<Cursor>> upcoming_;
  int64_t open_ = 0;
  int64_t place_ = 0;
  int64_t taken_ = 0;
  bool has_ended_ = false;
};

absl::Status SetInterleaved(const DatasetNode& node, const Interleaving& how,
                            Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.open = [=] { return Interleaver(input->open(), how); };
  return absl::OkStatus();
}

absl::Status FlatMap(const DatasetNode& node, Dataset& dataset) {
  int next_input = 1;
  dataset.stage = "FlatMap";
  return SetInterleaved(node, {node.Closure(0, "Targuments", next_input)},
                        dataset);
}

// Where a version's input num_parallel_calls is, counted from cycle_length.
constexpr int kSequential = -1;
constexpr int kThreadForEachPart = 0;

// `kBuffers` is where buffer_output_elements is, if the version has it.
template <int kCalls, int kBuffers = 0>
absl::Status Interleave(const DatasetNode& node, Dataset& dataset) {
  int first = 1;
  Interleaving how = {node.Closure(0, "Targuments", first)};
  ASSIGN_OR_RETURN(how.cycle_length, node.Parallelism(first, "cycle_length"));
  ASSIGN_OR_RETURN(how.block_length, node.Positive(first + 1, "block_length"));
  if (kCalls != kSequential) {
    ASSIGN_OR_RETURN(how.threads,
                     node.Parallelism(first + kCalls, "num_parallel_calls"));
  }
  // The order depends on the cycle's length, so this is TensorFlow's choice.
  if (const int64_t cores = UsableCores(); how.cycle_length == kAutotune)
    how.cycle_length = how.threads == 0 ? cores
                       : how.threads == kAutotune
                           ? (cores + 2) / 3
                           : std::min(how.threads, cores);
  if (how.threads > how.cycle_length)
    return InvalidArgument(
        "num_parallel_calls must be at most cycle_length, which is ",
        how.cycle_length);
  if (how.threads == kAutotune) how.threads = how.cycle_length;

  how.buffered_elements = how.early_parts = kAutotune;
  if (kBuffers != 0) {
    ASSIGN_OR_RETURN(
        how.buffered_elements,
        node.Parallelism(first + kBuffers, "buffer_output_elements"));
    ASSIGN_OR_RETURN(how.early_parts, node.Integer(first + kBuffers + 1,
                                                   "prefetch_input_elements"));
  }
  constexpr int64_t kLeastBuffered = 8;
  if (how.buffered_elements == kAutotune)
    how.buffered_elements = std::max(
        kLeastBuffered, 2 * std::min<int64_t>(how.block_length, INT32_MAX));
  if (how.early_parts < 0) how.early_parts = how.threads;
  dataset.stage = kCalls == kSequential ? "Interleave" : "ParallelInterleave";
  return SetInterleaved(node, how, dataset);
}

const OpRegistration kOps = {
    DatasetOp<Interleave<kThreadForEachPart, 2>>(
        "LegacyParallelInterleaveDatasetV2",
        "(input_dataset: variant, other_arguments: Targuments, cycle_length: "
        "int64, block_length: int64, buffer_output_elements: int64, "
        "prefetch_input_elements: int64) -> (handle: variant)",
        "f: func; deterministic: string = 'default'; Targuments: list(type) >= "
        "0; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<FlatMap>(
        "FlatMapDataset",
        "(input_dataset: variant, other_arguments: Targuments) -> (handle: "
        "variant)",
        "f: func; Targuments: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<Interleave<kSequential>>(
        "InterleaveDataset",
        "(input_dataset: variant, other_arguments: Targuments, cycle_length: "
        "int64, block_length: int64) -> (handle: variant)",
        "f: func; Targuments: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<Interleave<kThreadForEachPart, 3>>(
        "ParallelInterleaveDataset",
        "(input_dataset: variant, other_arguments: Targuments, cycle_length: "
        "int64, block_length: int64, sloppy: bool, buffer_output_elements: "
        "int64, prefetch_input_elements: int64) -> (handle: variant)",
        "f: func; Targuments: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<Interleave<2>>(
        "ParallelInterleaveDatasetV2",
        "(input_dataset: variant, other_arguments: Targuments, cycle_length: "
        "int64, block_length: int64, num_parallel_calls: int64) -> (handle: "
        "variant)",
        "f: func; Targuments: list(type) >= 0; sloppy: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Interleave<2>>(
        "ParallelInterleaveDatasetV3",
        "(input_dataset: variant, other_arguments: Targuments, cycle_length: "
        "int64, block_length: int64, num_parallel_calls: int64) -> (handle: "
        "variant)",
        "f: func; deterministic: string = 'default'; Targuments: list(type) >= "
        "0; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Interleave<4, 2>>(
        "ParallelInterleaveDatasetV4",
        "(input_dataset: variant, other_arguments: Targuments, cycle_length: "
        "int64, block_length: int64, buffer_output_elements: int64, "
        "prefetch_input_elements: int64, num_parallel_calls: int64) -> "
        "(handle: variant)",
        "f: func; deterministic: string = 'default'; Targuments: list(type) >= "
        "0; " STEPSCOPE_DATASET_ATTRS,
        true),
};

}  // namespace
}  // namespace stepscope
