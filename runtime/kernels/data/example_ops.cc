// The dataset that parses batches of tf.Example records. Its components are in
// the order of their keys, and a sparse or ragged one is a variant.

#include <map>
#include <utility>

#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/data/run_ahead.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

absl::StatusOr<Element> Parse(const Attrs& attrs,
                              absl::Span<const Tensor> defaults,
                              const Tensor& records,
                              const StepResources& resources) {
  const std::vector<std::string>& sparse = attrs.Strings("sparse_keys");
  const std::vector<std::string>& dense = attrs.Strings("dense_keys");
  const std::vector<std::string>& ragged = attrs.Strings("ragged_keys");
  Attrs of_parser = attrs;
  of_parser.Set("num_sparse", static_cast<int64_t>(sparse.size()));
  Element inputs = {records.Reshaped({records.num_elements()}),
                    Tensor::Vector<std::string>({}), Tensor::Vector(sparse),
                    Tensor::Vector(dense), Tensor::Vector(ragged)};
  inputs.insert(inputs.end(), defaults.begin(), defaults.end());
  ASSIGN_OR_RETURN(const Element parsed,
                   Evaluate("ParseExampleV2", of_parser, inputs, resources));

  std::map<std::string_view, Tensor> by_key;
  for (size_t i = 0; i < sparse.size(); ++i) {
    ASSIGN_OR_RETURN(
        const Element packed,
        Evaluate("SerializeSparse", {{"out_type", DType::kVariant}},
                 {parsed[i], parsed[sparse.size() + i],
                  parsed[2 * sparse.size() + i]},
                 resources));
    by_key[sparse[i]] = packed[0];
  }
  const Tensor* rest = parsed.data() + 3 * sparse.size();
  for (const std::string& key : dense) by_key[key] = *rest++;
  for (size_t i = 0; i < ragged.size(); ++i) {
    ASSIGN_OR_RETURN(const Element packed,
                     Evaluate("RaggedTensorToVariant",
                              {{"RAGGED_RANK", 1}, {"batched_input", false}},
                              {rest[ragged.size() + i], rest[i]}, resources));
    by_key[ragged[i]] = packed[0];
  }
  Element element;
  element.reserve(by_key.size());
  for (auto& [key, value] : by_key) element.push_back(std::move(value));
  if (element.empty()) return InvalidArgument("there is no feature to parse");
  return element;
}

absl::Status ParseExamples(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t threads,
                   node.Parallelism(1, "num_parallel_calls"));
  const auto parse = [node](const Element& records,
                            const ElementRequest& request) -> NextElement {
    return Parse(node.attrs(), absl::MakeConstSpan(node.inputs).subspan(2),
                 records[0], request.resources);
  };
  dataset.cardinality = input->cardinality;
  dataset.stage = "ParseExample";
  dataset.open = [=] {
    return RunAhead::Open(
        input->open(),
        {.threads = threads, .capacity = threads, .transform = parse});
  };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<ParseExamples>(
        "ParseExampleDataset",
        "(input_dataset: variant, num_parallel_calls: int64, dense_defaults: "
        "Tdense) -> (handle: variant)",
        "sparse_keys: list(string) >= 0; dense_keys: list(string) >= 0; "
        "sparse_types: list(type) >= 0; Tdense: list(type) >= 0; dense_shapes: "
        "list(shape) >= 0; sloppy: bool = false; ragged_keys: list(string) >= "
        "0 = []; ragged_value_types: list(type) >= 0 = []; ragged_split_types: "
        "list(type) >= 0 = []; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<ParseExamples>(
        "ParseExampleDatasetV2",
        "(input_dataset: variant, num_parallel_calls: int64, dense_defaults: "
        "Tdense) -> (handle: variant)",
        "sparse_keys: list(string) >= 0; dense_keys: list(string) >= 0; "
        "sparse_types: list(type) >= 0; Tdense: list(type) >= 0; dense_shapes: "
        "list(shape) >= 0; deterministic: string = 'default'; ragged_keys: "
        "list(string) >= 0 = []; ragged_value_types: list(type) >= 0 = []; "
        "ragged_split_types: list(type) >= 0 = []; " STEPSCOPE_ELEMENT_ATTRS),
};

}  // namespace
}  // namespace stepscope
