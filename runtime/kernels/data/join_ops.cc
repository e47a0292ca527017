// The datasets that draw on several others.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/kernels/data/dataset.h"

namespace stepscope {
namespace {

using Datasets = std::vector<std::shared_ptr<const Dataset>>;

absl::StatusOr<Datasets> InputsIn(const DatasetNode& node, int first, int end) {
  Datasets inputs(end - first);
  for (auto& input : inputs) {
    ASSIGN_OR_RETURN(input, node.Input(first++));
  }
  return inputs;
}

// A cursor for each input. A bookmark cannot change their number.
struct Cursors : std::vector<Cursor> {
  void Keep(Bookmark& bookmark) {
    for (Cursor& cursor : *this) bookmark.Keep(cursor);
  }
};

Cursors OpenEach(const Datasets& inputs) {
  Cursors cursors;
  cursors.resize(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) cursors[i] = inputs[i]->open();
  return cursors;
}

bool AllowRandomAccess(const Datasets& inputs) {
  return std::ranges::all_of(
      inputs, [](const auto& input) { return CheckRandomAccess(*input).ok(); });
}

// Gives up to `counts[i]` elements of each input in turn. A negative count
// means all.
void SetChained(const Datasets& inputs, const std::vector<int64_t>& counts,
                Dataset& dataset) {
  dataset.open = [=] {
    return CursorOf(
        [counts](const ElementRequest& request, Cursors& cursors, Index& turn,
                 int64_t& taken) -> NextElement {
          for (; !turn.at_end(); cursors[turn.value++].Close(), taken = 0) {
            const Cursor& cursor = cursors[turn.value];
            if (taken == counts[turn.value]) continue;
            ASSIGN_OR_RETURN(std::optional<Element> next, cursor(request));
            if (!next) continue;
            ++taken;
            return next;
          }
          return std::nullopt;
        },
        OpenEach(inputs), Index{.size = std::ssize(inputs)}, int64_t{0});
  };
  if (!AllowRandomAccess(inputs)) return;
  dataset.at = [=](int64_t index, const ElementRequest& request) {
    for (size_t turn = 0;; ++turn) {
      const int64_t count =
          counts[turn] < 0 ? inputs[turn]->cardinality : counts[turn];
      if (index < count) return inputs[turn]->at(index, request);
      index -= count;
    }
  };
}

absl::Status Concatenate(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const Datasets inputs, InputsIn(node, 0, 2));
  const auto [low, high] =
      std::minmax(inputs[0]->cardinality, inputs[1]->cardinality);
  if (low == kInfinite || high == kInfinite) {
    dataset.cardinality = kInfinite;
  } else if (low >= 0 && low <= std::numeric_limits<int64_t>::max() - high) {
    dataset.cardinality = low + high;
  }
  dataset.stage = "Concatenate";
  SetChained(inputs, {-1, -1}, dataset);
  return absl::OkStatus();
}

// Takes as much of each input as keeps their counts in the ratio of the
// weights.
absl::Status WeightedFlatMap(const DatasetNode& node, Dataset& dataset) {
  const auto count = static_cast<int>(node.attrs().Int("N"));
  if (node.attrs().Int("M") != count)
    return InvalidArgument("each dataset needs one weight");
  ASSIGN_OR_RETURN(const Datasets inputs, InputsIn(node, 0, count));
  std::vector<double> weights(count);
  double scale = INFINITY;
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(weights[i],
                     ScalarOf<double>(node.inputs[count + i], "a weight"));
    if (!std::isfinite(weights[i]) || weights[i] <= 0 ||
        inputs[i]->cardinality < 0)
      return InvalidArgument(
          "each weight must be positive, and each dataset of a known, finite "
          "length");
    scale = std::min(scale,
                     static_cast<double>(inputs[i]->cardinality) / weights[i]);
  }
  std::vector<int64_t> counts(count);
  dataset.cardinality = 0;
  for (int i = 0; i < count; ++i) {
    counts[i] = std::min<int64_t>(
        inputs[i]->cardinality,
        std::llround(std::min(scale * weights[i], 0x1p62 / count)));
    dataset.cardinality += counts[i];
  }
  dataset.stage = "WeightedFlatMap";
  SetChained(inputs, counts, dataset);
  return absl::OkStatus();
}

absl::Status Zip(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const Datasets inputs, InputsIn(node, 0, node.num_inputs()));
  int64_t& least = dataset.cardinality = kInfinite;
  for (const auto& input : inputs) {
    if (const int64_t each = input->cardinality; each != kInfinite)
      least = least == kInfinite ? each : std::min(least, each);
  }
  dataset.stage = "Zip";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest& request,
           const Cursors& cursors) -> NextElement {
          Element joined;
          // Every input advances even if one fails, so that they stay in step.
          absl::Status outcome;
          for (const Cursor& cursor : cursors) {
            const NextElement next = cursor(request);
            outcome.Update(next.status());
            if (!next.ok()) continue;
            if (!*next) return std::nullopt;
            joined.insert(joined.end(), (*next)->begin(), (*next)->end());
          }
          RETURN_IF_ERROR(outcome);
          return joined;
        },
        OpenEach(inputs));
  };
  if (!AllowRandomAccess(inputs)) return absl::OkStatus();
  dataset.at = [=](int64_t index,
                   const ElementRequest& request) -> absl::StatusOr<Element> {
    Element joined;
    for (const auto& input : inputs) {
      ASSIGN_OR_RETURN(const Element part, input->at(index, request));
      joined.insert(joined.end(), part.begin(), part.end());
    }
    return joined;
  };
  return absl::OkStatus();
}

// The first input's elements say which of the others gives the next element.
absl::Status DirectedInterleave(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto selector, node.Input(0));
  ASSIGN_OR_RETURN(const Datasets inputs, InputsIn(node, 1, node.num_inputs()));
  if (std::ranges::count(inputs, kInfinite, &Dataset::cardinality) > 0)
    dataset.cardinality = kInfinite;
  dataset.stage = "DirectedInterleave";
  dataset.open = [=, stops_on_empty = node.Flag("stop_on_empty_dataset")] {
    return CursorOf(
        [stops_on_empty](const ElementRequest& request, const Cursor& choices,
                         Cursors& cursors, int64_t& left) -> NextElement {
          while (left > 0) {
            ASSIGN_OR_RETURN(const std::optional<Element> choice,
                             NextUnlessStopped(choices, request));
            if (!choice) break;
            ASSIGN_OR_RETURN(const int64_t chosen,
                             ToInteger(choice->front(), "the selector"));
            if (chosen < 0 || chosen >= std::ssize(cursors))
              return InvalidArgument("the selector chose dataset ", chosen,
                                     " of ", cursors.size());
            if (!cursors[chosen].is_open()) continue;
            NextElement next = cursors[chosen](request);
            if (!next.ok() || *next) return next;
            cursors[chosen].Close();
            left = stops_on_empty ? 0 : left - 1;
          }
          return std::nullopt;
        },
        selector->open(), OpenEach(inputs), int64_t{std::ssize(inputs)});
  };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<Concatenate>("ConcatenateDataset",
                           "(input_dataset: variant, another_dataset: variant) "
                           "-> (handle: variant)",
                           STEPSCOPE_DATASET_ATTRS),
    DatasetOp<WeightedFlatMap>(
        "WeightedFlatMapDataset",
        "(input_datasets: N * variant, weights: M * float64) -> (handle: "
        "variant)",
        "N: int >= 2; M: int >= 2; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Zip>("ZipDataset",
                   "(input_datasets: N * variant) -> (handle: variant)",
                   "N: int >= 1; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<DirectedInterleave>(
        "DirectedInterleaveDataset",
        "(selector_input_dataset: variant, data_input_datasets: N * variant) "
        "-> (handle: variant)",
        "N: int >= 1; stop_on_empty_dataset: bool = "
        "false; " STEPSCOPE_ELEMENT_ATTRS),
};

}  // namespace
}  // namespace stepscope
