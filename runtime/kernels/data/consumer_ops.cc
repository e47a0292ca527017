// The ops that read a dataset within one step, or ask about it.

#include <utility>

#include "runtime/formats/records/record_writer.h"
#include "runtime/kernels/data/iterator.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

// Calls `use` with each element, until it fails.
absl::Status ForEach(const Pass& pass, const KernelContext& context,
                     absl::FunctionRef<absl::Status(Element)> use) {
  while (true) {
    ASSIGN_OR_RETURN(std::optional<Element> next,
                     pass.Next(context.resources()));
    if (!next) return absl::OkStatus();
    RETURN_IF_ERROR(use(*std::move(next)));
  }
}

absl::StatusOr<std::unique_ptr<Kernel>> Reduce(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const std::vector<ElementFunction> functions,
                   ElementFunction::AllOf(spec));
  return MakeClosureKernel([functions, attrs = spec.attrs,
                            host = spec.host](KernelContext& context) {
    Element state = InputsOf(context, 1);
    const size_t count = attrs.TypeList("Tstate").size();
    const ElementFunction step =
        functions[0].Capturing(absl::MakeConstSpan(state).subspan(count));
    state.resize(count);
    ASSIGN_OR_RETURN(const Pass pass, Pass::Open(context.input(0), *host));
    RETURN_IF_ERROR(ForEach(pass, context, [&](const Element& element) {
      state.insert(state.end(), element.begin(), element.end());
      ASSIGN_OR_RETURN(state, step.Call(std::move(state),
                                        pass.Request(context.resources())));
      return absl::OkStatus();
    }));
    return SetOutputsToElement(context, attrs, std::move(state));
  });
}

absl::Status SingleElement(KernelContext& context, const Attrs& attrs,
                           const KernelHost& host) {
  ASSIGN_OR_RETURN(const Pass pass, Pass::Open(context.input(0), host));
  ASSIGN_OR_RETURN(std::optional<Element> first,
                   pass.Next(context.resources()));
  if (!first) return InvalidArgument("the dataset was empty");
  ASSIGN_OR_RETURN(const std::optional<Element> second,
                   pass.Next(context.resources()));
  if (second) return InvalidArgument("the dataset had more than one element");
  return SetOutputsToElement(context, attrs, *std::move(first));
}

absl::Status ElementAtIndex(KernelContext& context, const Attrs& attrs,
                            const KernelHost& host) {
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(context.input(0)));
  ASSIGN_OR_RETURN(const int64_t index,
                   ScalarOf<int64_t>(context.input(1), "the index"));
  RETURN_IF_ERROR(CheckRandomAccess(*dataset));
  if (index < 0 || index >= dataset->cardinality)
    return absl::OutOfRangeError(absl::StrCat("there is no element ", index,
                                              " in a dataset of ",
                                              dataset->cardinality));
  ASSIGN_OR_RETURN(const Pass pass, Pass::Open(context.input(0), host));
  ASSIGN_OR_RETURN(Element element,
                   dataset->at(index, pass.Request(context.resources())));
  return SetOutputsToElement(context, attrs, std::move(element));
}

absl::Status WriteRecords(KernelContext& context, const Attrs& /*attrs*/,
                          const KernelHost& host) {
  ASSIGN_OR_RETURN(const std::string path,
                   ScalarOf<std::string>(context.input(1), "the file name"));
  ASSIGN_OR_RETURN(
      const std::string name,
      ScalarOf<std::string>(context.input(2), "the compression type"));
  ASSIGN_OR_RETURN(const Compression compression, CompressionNamed(name));
  ASSIGN_OR_RETURN(const Pass pass, Pass::Open(context.input(0), host));
  ASSIGN_OR_RETURN(const auto writer,
                   RecordWriter::Create(path, compression, host.files));
  RETURN_IF_ERROR(ForEach(pass, context, [&](const Element& element) {
    if (element.size() != 1 || element[0].dtype() != DType::kString ||
        element[0].rank() != 0)
      return InvalidArgument(
          "only a dataset of scalar strings can be written as records");
    writer->Write(*element[0].data<std::string>());
    return absl::OkStatus();
  }));
  return writer->Finish();
}

absl::Status FillTable(KernelContext& context, const Attrs& /*attrs*/,
                       const KernelHost& host) {
  ASSIGN_OR_RETURN(const Pass pass, Pass::Open(context.input(1), host));
  const ElementRequest request = pass.Request(context.resources());
  HeldElements pairs;
  RETURN_IF_ERROR(Fill(pass.cursor(), request, -1, pairs));
  if (pairs.empty() || pairs[0].tensors.size() != 2)
    return InvalidArgument(
        "the dataset must have at least one element, of a key and a value");
  ASSIGN_OR_RETURN(const Element columns, Stack(pairs, request));
  return Evaluate("InitializeTableV2", {},
                  {context.input(0), columns[0], columns[1]},
                  context.resources(), &host)
      .status();
}

template <auto kField>
absl::Status Describe(KernelContext& context) {
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(context.input(0)));
  context.SetOutput(0, Tensor::Scalar(dataset->*kField));
  return absl::OkStatus();
}

const OpRegistration kOps = {
    OpaqueOp("ReduceDataset",
             "(input_dataset: variant, initial_state: Tstate, other_arguments: "
             "Targuments) -> (components: output_types)",
             "f: func; Tstate: list(type) >= 1; Targuments: list(type) >= 0; "
             "use_inter_op_parallelism: bool = true; " STEPSCOPE_DATASET_ATTRS,
             Reduce)
        .With(op_traits::kOwnsCalls),
    OpaqueOp("DatasetToSingleElement",
             "(dataset: variant) -> (components: output_types)",
             STEPSCOPE_DATASET_ATTRS, WithHost<SingleElement>),
    // Stateful, unlike TensorFlow's, since it may run functions and read files.
    OpaqueOp("GetElementAtIndex",
             "(dataset: variant, index: int64) -> (components: output_types)",
             "output_types: list(type) >= 1; output_shapes: list(shape) >= 1",
             WithHost<ElementAtIndex>),
    OpaqueOp("DatasetToTFRecord",
             "(input_dataset: variant, filename: string, compression_type: "
             "string) -> ()",
             "", WithHost<WriteRecords>),
    OpaqueOp("InitializeTableFromDataset",
             "(table_handle: resource, dataset: variant) -> ()", "",
             WithHost<FillTable>),
    OpaqueOp("DatasetCardinality",
             "(input_dataset: variant) -> (cardinality: int64)",
             "cardinality_options: string = ''",
             FromFunction<Describe<&Dataset::cardinality>>, /*stateful=*/false),
    OpaqueOp("GetOptions",
             "(input_dataset: variant) -> (serialized_options: string)", "",
             FromFunction<Describe<&Dataset::options>>, /*stateful=*/false),
};

}  // namespace
}  // namespace stepscope
