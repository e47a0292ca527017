// The datasets that apply a function to each element of another.

#include <utility>

#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/data/run_ahead.h"

namespace stepscope {
namespace {

using Transform = decltype(RunAhead::Options::transform);

// OUT_OF_RANGE from a function ends the sequence, unless its length is
// promised.
Transform Calling(const ElementFunction& function, bool preserves_cardinality) {
  return [=](Element element, const ElementRequest& request) -> NextElement {
    absl::StatusOr<Element> result = function.Call(std::move(element), request);
    if (!absl::IsOutOfRange(result.status())) return result;
    if (!preserves_cardinality) return std::nullopt;
    return InvalidArgument("the dataset's function ran out of range: ",
                           result.status().message());
  };
}

// With no threads, each element is transformed when it is asked for.
Cursor Mapped(Cursor input, const Transform& transform, int64_t threads,
              bool keeps_order) {
  if (threads != 0)
    return RunAhead::Open(std::move(input),
                          {threads, threads, keeps_order, transform});
  return CursorOf(
      [transform](const ElementRequest& request,
                  const Cursor& cursor) -> NextElement {
        NextElement next = cursor(request);
        if (!next.ok() || !*next) return next;
        return transform(**std::move(next), request);
      },
      std::move(input));
}

bool KeepsOrder(const DatasetNode& node) {
  return !node.Flag("sloppy") &&
         !(node.Has("deterministic") &&
           node.attrs().String("deterministic") == "false");
}

absl::Status Map(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  const ElementFunction function = node.Closure(0, "Targuments", next_input);
  // As in TensorFlow, a plain map runs in parallel if that cannot change
  // anything.
  int64_t threads = dataset.effects.uses_state || node.Flag("force_synchronous")
                        ? 0
                        : kAutotune;
  if (next_input < node.num_inputs()) {
    ASSIGN_OR_RETURN(threads,
                     node.Parallelism(next_input, "num_parallel_calls"));
  }
  const bool preserves = node.Flag("preserve_cardinality");
  dataset.stage = threads == 0 ? "Map" : "ParallelMap";
  if (preserves) dataset.cardinality = input->cardinality;
  dataset.open = [=, transform = Calling(function, preserves),
                  keeps_order = KeepsOrder(node)] {
    return Mapped(input->open(), transform, threads, keeps_order);
  };
  if (input->at == nullptr) return absl::OkStatus();
  dataset.at = [=](int64_t index,
                   const ElementRequest& request) -> absl::StatusOr<Element> {
    ASSIGN_OR_RETURN(Element element, input->at(index, request));
    return function.Call(std::move(element), request);
  };
  return absl::OkStatus();
}

absl::Status MapAndBatch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  const bool preserves = node.Flag("preserve_cardinality");
  const Transform transform =
      Calling(node.Closure(0, "Targuments", next_input), preserves);
  ASSIGN_OR_RETURN(const BatchSize size,
                   BatchSize::Of(node, next_input, next_input + 2));
  ASSIGN_OR_RETURN(const int64_t threads,
                   node.Parallelism(next_input + 1, "num_parallel_calls"));
  dataset.stage = "MapAndBatch";
  if (preserves) dataset.cardinality = size.BatchesIn(input->cardinality);
  dataset.open = [=] {
    return Batched(
        Mapped(input->open(), transform, threads, /*keeps_order=*/true), size,
        Stack);
  };
  return absl::OkStatus();
}

absl::Status Filter(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  const ElementFunction function = node.Closure(0, "Targuments", next_input);
  int64_t threads = 0;
  if (next_input < node.num_inputs()) {
    ASSIGN_OR_RETURN(threads,
                     node.Parallelism(next_input, "num_parallel_calls"));
  }
  // An element that is not kept loses its components.
  const Transform judge = [function](
                              Element element,
                              const ElementRequest& request) -> NextElement {
    ASSIGN_OR_RETURN(const bool keeps,
                     function.CallForScalar<bool>(element, request));
    if (!keeps) element.clear();
    return element;
  };
  dataset.stage = "Filter";
  dataset.open = [=, keeps_order = KeepsOrder(node)] {
    return CursorOf(
        [](const ElementRequest& request, const Cursor& judged) -> NextElement {
          while (true) {
            NextElement next = NextUnlessStopped(judged, request);
            if (!next.ok() || !*next || !(*next)->empty()) return next;
          }
        },
        Mapped(input->open(), judge, threads, keeps_order));
  };
  return absl::OkStatus();
}

absl::Status TakeWhile(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  dataset.stage = "TakeWhile";
  dataset.open = [=, function = node.Closure(0, "Targuments", next_input)] {
    return CursorOf(
        [function](const ElementRequest& request,
                   Cursor& cursor) -> NextElement {
          NextElement next = cursor(request);
          if (!next.ok() || !*next) return next;
          ASSIGN_OR_RETURN(const bool goes_on,
                           function.CallForScalar<bool>(**next, request));
          if (goes_on) return next;
          cursor.Close();
          return std::nullopt;
        },
        input->open());
  };
  return absl::OkStatus();
}

// The function takes the state and an element, and returns the same.
absl::Status Scan(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  const auto count = static_cast<int>(node.attrs().TypeList("Tstate").size());
  const Element start(node.inputs.begin() + 1, node.inputs.begin() + 1 + count);
  int next_input = 1 + count;
  const bool preserves = node.Flag("preserve_cardinality");
  dataset.stage = "Scan";
  if (preserves) dataset.cardinality = input->cardinality;
  dataset.open = [=, step = Calling(node.Closure(0, "Targuments", next_input),
                                    preserves)] {
    return CursorOf(
        [count, step](const ElementRequest& request, Element& state,
                      const Cursor& cursor) -> NextElement {
          NextElement next = cursor(request);
          if (!next.ok() || !*next) return next;
          (*next)->insert((*next)->begin(), state.begin(), state.end());
          next = step(**std::move(next), request);
          if (!next.ok() || !*next) return next;
          Element& results = **next;
          if (std::ssize(results) <= count)
            return InvalidArgument(
                "the function must return the new state and an element");
          state.assign(results.begin(), results.begin() + count);
          results.erase(results.begin(), results.begin() + count);
          return next;
        },
        start, input->open());
  };
  return absl::OkStatus();
}

// The second function turns an index into that of an input element, and the
// position in the tensors that the first function makes of that element.
absl::Status IndexFlatMap(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  const ElementFunction expand = node.Closure(0, "Tmap_func_args", next_input);
  const ElementFunction locate =
      node.Closure(1, "Tindex_map_func_args", next_input);
  ASSIGN_OR_RETURN(dataset.cardinality,
                   node.Integer(next_input, "the cardinality"));
  using Place = std::pair<int64_t, int64_t>;
  const auto place_of =
      [locate](int64_t index,
               const ElementRequest& request) -> absl::StatusOr<Place> {
    ASSIGN_OR_RETURN(const Element place,
                     locate.Call({Tensor::Scalar(index)}, request));
    if (place.size() != 2)
      return InvalidArgument("index_map_func must return two integers");
    ASSIGN_OR_RETURN(const int64_t element,
                     ToInteger(place[0], "the element's index"));
    ASSIGN_OR_RETURN(const int64_t row, ToInteger(place[1], "the offset"));
    return Place{element, row};
  };
  dataset.stage = "IndexFlatMap";
  dataset.open = [=] {
    return CursorOf(
        [=](const ElementRequest& request, const Cursor& cursor, int64_t& index,
            int64_t& current, Element& expanded) -> NextElement {
          ASSIGN_OR_RETURN(const Place place, place_of(index++, request));
          if (place.first < std::max<int64_t>(current, 0))
            return InvalidArgument(
                "index_map_func must not go back to element ", place.first);
          while (current < place.first) {
            NextElement next = NextUnlessStopped(cursor, request);
            if (!next.ok() || !*next) return next;
            if (++current < place.first) continue;
            ASSIGN_OR_RETURN(expanded, expand.Call(**std::move(next), request));
          }
          return RowOf(expanded, place.second);
        },
        input->open(), int64_t{0}, int64_t{-1}, Element());
  };
  if (input->at == nullptr) return absl::OkStatus();
  dataset.at = [=](int64_t index,
                   const ElementRequest& request) -> absl::StatusOr<Element> {
    ASSIGN_OR_RETURN(const Place place, place_of(index, request));
    if (place.first < 0 || place.first >= input->cardinality)
      return InvalidArgument("the input has no element ", place.first);
    ASSIGN_OR_RETURN(Element element, input->at(place.first, request));
    ASSIGN_OR_RETURN(element, expand.Call(std::move(element), request));
    return RowOf(element, place.second);
  };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<Map>(
        "MapDataset",
        "(input_dataset: variant, other_arguments: Targuments) -> (handle: "
        "variant)",
        "f: func; Targuments: list(type) >= 0; use_inter_op_parallelism: bool "
        "= true; preserve_cardinality: bool = false; force_synchronous: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Map>(
        "ParallelMapDataset",
        "(input_dataset: variant, other_arguments: Targuments, "
        "num_parallel_calls: int32) -> (handle: variant)",
        "f: func; Targuments: list(type) >= 0; use_inter_op_parallelism: bool "
        "= true; sloppy: bool = false; preserve_cardinality: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Map>(
        "ParallelMapDatasetV2",
        "(input_dataset: variant, other_arguments: Targuments, "
        "num_parallel_calls: int64) -> (handle: variant)",
        "f: func; Targuments: list(type) >= 0; use_inter_op_parallelism: bool "
        "= true; deterministic: string = 'default'; preserve_cardinality: bool "
        "= false; use_unbounded_threadpool: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<MapAndBatch>(
        "MapAndBatchDataset",
        "(input_dataset: variant, other_arguments: Targuments, batch_size: "
        "int64, num_parallel_calls: int64, drop_remainder: bool) -> (handle: "
        "variant)",
        "f: func; Targuments: list(type) >= 0; preserve_cardinality: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Filter>("FilterDataset",
                      "(input_dataset: variant, other_arguments: Targuments) "
                      "-> (handle: variant)",
                      "predicate: func; Targuments: list(type) >= "
                      "0; " STEPSCOPE_DATASET_ATTRS,
                      true),
    DatasetOp<Filter>("ParallelFilterDataset",
                      "(input_dataset: variant, other_arguments: Targuments, "
                      "num_parallel_calls: int64) -> (handle: variant)",
                      "predicate: func; deterministic: string = 'default'; "
                      "Targuments: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS,
                      true),
    DatasetOp<TakeWhile>("TakeWhileDataset",
                         "(input_dataset: variant, other_arguments: "
                         "Targuments) -> (handle: variant)",
                         "predicate: func; Targuments: list(type) >= "
                         "0; " STEPSCOPE_DATASET_ATTRS,
                         true),
    DatasetOp<Scan>("ScanDataset",
                    "(input_dataset: variant, initial_state: Tstate, "
                    "other_arguments: Targuments) -> (handle: variant)",
                    "f: func; Tstate: list(type) >= 1; Targuments: list(type) "
                    ">= 0; preserve_cardinality: bool = false; "
                    "use_default_device: bool = true; " STEPSCOPE_DATASET_ATTRS,
                    true),
    DatasetOp<IndexFlatMap>(
        "IndexFlatMapDataset",
        "(input_dataset: variant, map_func_other_args: Tmap_func_args, "
        "index_map_func_other_args: Tindex_map_func_args, output_cardinality: "
        "int64) -> (handle: variant)",
        "map_func: func; index_map_func: func; Tmap_func_args: list(type) >= "
        "0; Tindex_map_func_args: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS,
        true),
};

}  // namespace
}  // namespace stepscope
