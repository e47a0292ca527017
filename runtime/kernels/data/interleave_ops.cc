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

using Turns = std::counting_semaphore<>;

// The dataset that the function makes of one element. The function is called
// when the part is first read.
class Part final : public Cursor::State {
 public:
  // If there are `turns`, each call waits for one.
  Part(ElementFunction function, Element source, std::shared_ptr<Turns> turns)
      : function_(std::move(function)),
        source_(std::move(source)),
        turns_(std::move(turns)) {}

  absl::Status Open(const ElementRequest& request) {
    if (std::exchange(was_opened_, true)) return absl::OkStatus();
    ASSIGN_OR_RETURN(cursor_, function_.CallForCursor(source_, request));
    return absl::OkStatus();
  }

  NextElement Next(const ElementRequest& request) override {
    if (turns_ == nullptr) return cursor_(request);
    while (!turns_->try_acquire_for(std::chrono::milliseconds(10)))
      RETURN_IF_ERROR(request.resources.cancellation.status());
    const absl::Cleanup release = [&] { turns_->release(); };
    RETURN_IF_ERROR(Open(request));
    return cursor_(request);
  }

  void Keep(Bookmark& bookmark) override {
    bookmark.Keep(source_, was_opened_);
    cursor_.Keep(bookmark, [&] {
      return function_.CallForCursor(source_, bookmark.request());
    });
  }

 private:
  const ElementFunction function_;
  Element source_;
  const std::shared_ptr<Turns> turns_;
  bool was_opened_ = false;
  Cursor cursor_;
};

// Takes a block from each open part in turn. A part that ends gives its place
// to the next. The order is the same whether or not the parts run ahead.
class Interleaver final : public Cursor::State {
 public:
  Interleaver(Cursor input, Interleaving how)
      : input_(std::move(input)),
        how_(std::move(how)),
        turns_(how_.threads == 0 ? nullptr
                                 : std::make_shared<Turns>(std::min<int64_t>(
                                       how_.threads, INT16_MAX))) {}

  NextElement Next(const ElementRequest& request) override {
    while (true) {
      RETURN_IF_ERROR(request.resources.cancellation.status());
      OpenParts(request);
      if (open_ == 0 && upcoming_.empty() && has_ended_) return std::nullopt;
      if (place_ == std::ssize(cycle_) && (!upcoming_.empty() || !has_ended_))
        cycle_.emplace_back();
      if (place_ == std::ssize(cycle_)) place_ = 0;
      Cursor& part = cycle_[place_];
      if (!part.is_open()) {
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
        part.Close();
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

  void Keep(Bookmark& bookmark) override {
    std::vector<absl::Status> outcomes;
    outcomes.reserve(upcoming_.size());
    for (const auto& part : upcoming_) outcomes.push_back(part.status());
    bookmark.Keep(input_, place_, taken_, has_ended_, outcomes);
    cycle_.resize(bookmark.Count(cycle_.size()));
    upcoming_.resize(outcomes.size(), Cursor());
    const auto blank = [&] { return Reader(MakePart({})); };
    for (Cursor& part : cycle_) part.Keep(bookmark, blank);
    for (size_t i = 0; i < outcomes.size(); ++i) {
      if (!outcomes[i].ok()) {
        upcoming_[i] = outcomes[i];
        continue;
      }
      upcoming_[i]->Keep(bookmark, blank);
      bookmark.Require(upcoming_[i]->is_open());
    }
    open_ = std::ranges::count_if(cycle_, &Cursor::is_open);
    bookmark.Require(place_ >= 0 && place_ <= std::ssize(cycle_) &&
                     std::ssize(cycle_) <= how_.cycle_length);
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
    } else if (const auto part = MakePart(**std::move(source));
               how_.threads != 0) {
      const auto ahead = Ahead(part);
      ahead->Start(request);
      upcoming_.emplace_back(Cursor(ahead));
    } else if (const absl::Status status = part->Open(request); status.ok()) {
      upcoming_.emplace_back(Cursor(part));
    } else {
      upcoming_.emplace_back(status);
    }
  }

  std::shared_ptr<Part> MakePart(Element source) const {
    return std::make_shared<Part>(how_.function, std::move(source), turns_);
  }

  std::shared_ptr<RunAhead> Ahead(const std::shared_ptr<Part>& part) const {
    return std::make_shared<RunAhead>(
        Cursor(part),
        RunAhead::Options{.capacity = how_.buffered_elements, .pace = pace_});
  }

  Cursor Reader(const std::shared_ptr<Part>& part) const {
    return how_.threads != 0 ? Cursor(Ahead(part)) : Cursor(part);
  }

  Cursor input_;
  const Interleaving how_;
  // Null unless the parts run ahead.
  const std::shared_ptr<Turns> turns_;
  const std::shared_ptr<RunAhead::Pace> pace_ =
      std::make_shared<RunAhead::Pace>(0);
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
  dataset.open = [=] { return Cursor::Make<Interleaver>(input->open(), how); };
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
