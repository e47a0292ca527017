// Ops that turn strings in a common format into tensors, and back.

#include <algorithm>
#include <cstring>

#include "runtime/formats/example.h"
#include "runtime/formats/records/byte_stream.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/kernels/string/csv.h"
#include "runtime/kernels/string/map_strings.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status DecodeCsv(KernelContext& context, const Attrs& attrs) {
  const CsvFormat format = {attrs.String("field_delim"),
                            attrs.Bool("use_quote_delim"),
                            attrs.String("na_value"), InputsOf(context, 1),
                            attrs.Ints("select_cols")};
  RETURN_IF_ERROR(format.Check());
  const Tensor& records = context.input(0);
  std::vector<Tensor> columns(format.defaults.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const Tensor& fallback = format.defaults[i];
    ASSIGN_OR_RETURN(columns[i], context.AllocateTemporary(fallback.dtype(),
                                                           records.shape()));
    if (fallback.dtype() == DType::kString)
      RETURN_IF_ERROR(TextBudget(context).CheckRoomFor(
          1.0 * TextBytes(fallback.values<std::string>()) *
          records.num_elements()));
  }
  for (int64_t row = 0; row < records.num_elements(); ++row) {
    const std::string& record = records.data<std::string>()[row];
    // Unlike a dataset, this op sees no field in an empty record.
    const absl::Status status =
        record.empty() ? InvalidArgument("it is empty")
                       : format.Parse(record, absl::MakeSpan(columns), row);
    if (!status.ok()) return WithContext(status, absl::StrCat("record ", row));
  }
  return SetOutputs(context, std::move(columns));
}

absl::Status ShapesOfRecords(const ShapeContext& context) {
  std::ranges::fill(context.outputs, context.inputs[0]);
  return absl::OkStatus();
}

absl::Status Decompress(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Compression compression,
                   CompressionNamed(attrs.String("compression_type")));
  TextBudget budget(context);
  return MapStrings<std::string>(
      context, [&](const std::string& packed, std::string& text) {
        for (ByteStream stream(packed, compression);;) {
          ASSIGN_OR_RETURN(const std::string_view bytes, stream.Peek());
          if (bytes.empty()) return absl::OkStatus();
          RETURN_IF_ERROR(budget.Spend(bytes.size()));
          text.append(bytes);
          stream.Consume(bytes.size());
        }
      });
}

absl::Status DecodeJson(KernelContext& context) {
  return MapStrings<std::string>(
      context, [](const std::string& json, std::string& example) {
        ASSIGN_OR_RETURN(example, ExampleFromJson(json));
        return absl::OkStatus();
      });
}

// Cuts each string to the length, or fills it up with zero bytes.
absl::Status DecodePadded(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const int32_t length,
                   ScalarOf<int32_t>(context.input(1), "fixed_length"));
  const DType dtype = attrs.Type("out_type");
  if (!kRealTypes.Contains(dtype)) return UnsupportedDType(dtype);
  const int size = DTypeSize(dtype);
  if (length <= 0 || length % size != 0)
    return InvalidArgument("fixed_length must be a positive multiple of ", size,
                           ", not ", length);
  Shape shape = context.input(0).shape();
  shape.Append(length / size);
  ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype, shape));
  char* const bytes = output->mutable_data<char>();
  std::fill_n(bytes, output->num_bytes(), 0);
  for (int64_t row = 0;
       const std::string& text : context.input(0).values<std::string>())
    text.copy(bytes + length * row++, length);
  if (attrs.Bool("little_endian")) return absl::OkStatus();
  for (int64_t first = 0; first < output->num_bytes(); first += size)
    std::reverse(bytes + first, bytes + first + size);
  return absl::OkStatus();
}

absl::Status ParseTensor(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(
      const std::string bytes,
      ScalarOf<std::string>(context.input(0), "the serialised tensor"));
  ASSIGN_OR_RETURN(Tensor tensor,
                   TensorFromBytes(bytes, context.resources().allocator));
  if (tensor.dtype() != attrs.Type("out_type"))
    return InvalidArgument("the serialised tensor is of ", tensor.dtype(),
                           ", not ", attrs.Type("out_type"));
  context.SetOutput(0, std::move(tensor));
  return absl::OkStatus();
}

absl::Status SerializeTensor(KernelContext& context) {
  ASSIGN_OR_RETURN(std::string bytes, TensorToBytes(context.input(0)));
  return SetOutputToValues<std::string>(context, 0, {}, {std::move(bytes)});
}

const OpRegistration kOps = {
    PureOp("DecodeCSV",
           "(records: string, record_defaults: OUT_TYPE) -> (output: OUT_TYPE)",
           "OUT_TYPE: list(type) >= 1; field_delim: string = ','; "
           "use_quote_delim: bool = true; na_value: string = ''; select_cols: "
           "list(int) = []",
           WithAttrs<DecodeCsv>, ShapesOfRecords),
    PureOp("DecodeCompressed", "(bytes: string) -> (output: string)",
           "compression_type: string = ''", WithAttrs<Decompress>,
           SameShapeAsInput),
    PureOp("DecodeJSONExample",
           "(json_examples: string) -> (binary_examples: string)", "",
           FromFunction<DecodeJson>, SameShapeAsInput),
    PureOp("DecodePaddedRaw",
           "(input_bytes: string, fixed_length: int32) -> (output: out_type)",
           "out_type: type; little_endian: bool = true",
           WithAttrs<DecodePadded>),
    PureOp("ParseTensor", "(serialized: string) -> (output: out_type)",
           "out_type: type", WithAttrs<ParseTensor>),
    PureOp("SerializeTensor", "(tensor: T) -> (serialized: string)", "T: type",
           FromFunction<SerializeTensor>, ScalarShape),
};

}  // namespace
}  // namespace stepscope
