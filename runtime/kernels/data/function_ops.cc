// The datasets that apply a function to each element of another.

#include <utility>

#include "runtime/kernels/data/dataset.h"

namespace stepscope {
namespace {

ElementFunction ClosureOf(const DatasetNode& node) {
  const auto captured =
      static_cast<int>(node.attrs.TypeList("Targuments").size());
  return node.function.Capturing(node.context, 1, 1 + captured);
}

absl::Status Map(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  if (node.attrs.Bool("preserve_cardinality"))
    dataset.cardinality = input->cardinality;
  dataset.open = [=, function = ClosureOf(node)] {
    return [function, cursor = input->open()](
               const ElementRequest& request) -> NextElement {
      ASSIGN_OR_RETURN(std::optional<Element> next, cursor(request));
      if (!next) return std::nullopt;
      return function.Call(*std::move(next), request);
    };
  };
  return absl::OkStatus();
}

absl::Status Filter(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.open = [=, function = ClosureOf(node)] {
    return [function, cursor = input->open()](
               const ElementRequest& request) -> NextElement {
      while (true) {
        ASSIGN_OR_RETURN(std::optional<Element> next, cursor(request));
        if (!next) return std::nullopt;
        ASSIGN_OR_RETURN(const Element keeps, function.Call(*next, request));
        if (keeps.size() != 1 || keeps[0].dtype() != DType::kBool ||
            keeps[0].num_elements() != 1)
          return InvalidArgument("the predicate must return one bool");
        if (*keeps[0].data<bool>()) return next;
      }
    };
  };
  return absl::OkStatus();
}

absl::Status FlatMap(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.open = [=, function = ClosureOf(node)] {
    return [function, outer = input->open(), inner = Cursor()](
               const ElementRequest& request) mutable -> NextElement {
      while (true) {
        if (inner != nullptr) {
          NextElement next = inner(request);
          if (!next.ok() || *next) return next;
        }
        ASSIGN_OR_RETURN(std::optional<Element> source, outer(request));
        if (!source) return std::nullopt;
        ASSIGN_OR_RETURN(const Element made,
                         function.Call(*std::move(source), request));
        if (made.size() != 1)
          return InvalidArgument("the function must return one dataset");
        ASSIGN_OR_RETURN(const Dataset* part, ObjectOf<Dataset>(made[0]));
        inner = part->open();
      }
    };
  };
  return absl::OkStatus();
}

constexpr std::string_view kWithArguments =
    "(input_dataset: variant, other_arguments: Targuments) -> (handle: "
    "variant)";

const OpRegistration kOps = {
    DatasetOp<Map>(
        "MapDataset", kWithArguments,
        "f: func; Targuments: list(type) >= 0; "
        "use_inter_op_parallelism: bool = true; preserve_cardinality: "
        "bool = false; force_synchronous: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Map>(
        "ParallelMapDatasetV2",
        "(input_dataset: variant, other_arguments: Targuments, "
        "num_parallel_calls: int64) -> (handle: variant)",
        "f: func; Targuments: list(type) >= 0; use_inter_op_parallelism: bool "
        "= "
        "true; deterministic: string = 'default'; preserve_cardinality: bool = "
        "false; use_unbounded_threadpool: bool = "
        "false; " STEPSCOPE_DATASET_ATTRS,
        true),
    DatasetOp<Filter>("FilterDataset", kWithArguments,
                      "predicate: func; Targuments: list(type) >= "
                      "0; " STEPSCOPE_DATASET_ATTRS,
                      true),
    DatasetOp<FlatMap>(
        "FlatMapDataset", kWithArguments,
        "f: func; Targuments: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS, true),
};

}  // namespace
}  // namespace stepscope
