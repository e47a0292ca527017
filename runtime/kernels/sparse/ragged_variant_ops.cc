// Ops that pack a ragged tensor, or each of its rows, into a variant. Datasets
// and loops carry ragged tensors so.

#include <algorithm>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/kernels/sparse/ragged_tensor.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct PackedRagged final : Variant {
  static constexpr std::string_view kKind = "a ragged tensor";
  std::string_view kind() const override { return kKind; }

  explicit PackedRagged(RaggedTensor ragged) : ragged(std::move(ragged)) {}

  OrError Zeros(const StepResources& resources) const override {
    ASSIGN_OR_RETURN(Tensor zeros, ZerosLikeElement(ragged.values, resources));
    return std::make_shared<PackedRagged>(
        RaggedTensor{ragged.splits, std::move(zeros)});
  }

  OrError Plus(const Tensor& other,
               const StepResources& resources) const override {
    ASSIGN_OR_RETURN(const PackedRagged* addend, ObjectOf<PackedRagged>(other));
    if (addend->ragged.splits != ragged.splits)
      return InvalidArgument(
          "ragged tensors with different rows cannot be added");
    ASSIGN_OR_RETURN(Tensor sum, AddElements(ragged.values,
                                             addend->ragged.values, resources));
    return std::make_shared<PackedRagged>(
        RaggedTensor{ragged.splits, std::move(sum)});
  }

  absl::StatusOr<std::vector<Tensor>> Parts() const override {
    std::vector<Tensor> parts;
    parts.reserve(ragged.splits.size() + 1);
    for (const Dims& splits : ragged.splits)
      parts.push_back(Tensor::Vector<int64_t>({splits.begin(), splits.end()}));
    parts.push_back(ragged.values);
    return parts;
  }

  RaggedTensor ragged;
};

const ContainerAssembler kAssembler(
    PackedRagged::kKind,
    [](absl::Span<const Tensor> parts,
       const StepResources& resources) -> absl::StatusOr<Tensor> {
      ASSIGN_OR_RETURN(const std::vector<Tensor> packed,
                       Evaluate("RaggedTensorToVariant",
                                {{"batched_input", false}}, parts, resources));
      return packed[0];
    });

Tensor RowsBetween(const Tensor& values, int64_t begin, int64_t end) {
  Shape shape = values.shape();
  shape[0] = end - begin;
  return values.View(begin * shape.Product(1, shape.rank()), shape);
}

// Returns one row of the outermost dimension.
RaggedTensor RowOf(const RaggedTensor& whole, int64_t row) {
  if (whole.splits.empty())
    return {
        {},
        Row(whole.values, row, Shape(whole.values.shape().dims().subspan(1)))};
  RaggedTensor part;
  int64_t begin = whole.splits[0][row];
  int64_t end = whole.splits[0][row + 1];
  for (const Dims& splits : absl::MakeSpan(whole.splits).subspan(1)) {
    for (int64_t& split : part.splits.emplace_back(splits.begin() + begin,
                                                   splits.begin() + end + 1))
      split -= splits[begin];
    begin = splits[begin];
    end = splits[end];
  }
  part.values = RowsBetween(whole.values, begin, end);
  return part;
}

absl::Status Pack(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(RaggedTensor whole,
                   RaggedTensor::At(context, context.num_inputs() - 1));
  if (HoldsObject(whole.values.dtype()))
    return UnsupportedDType(whole.values.dtype());
  if (!attrs.Bool("batched_input"))
    return SetOutputToVariant(context, 0,
                              std::make_shared<PackedRagged>(std::move(whole)));
  if (whole.values.rank() == 0)
    return InvalidArgument("a scalar has no rows to pack");
  RETURN_IF_ERROR(
      CheckRoomForTensors(whole.rows(), context.resources().allocator));
  ASSIGN_OR_RETURN(Tensor * rows,
                   context.AllocateOutput(0, DType::kVariant, {whole.rows()}));
  for (int64_t row = 0; row < whole.rows(); ++row)
    rows->mutable_data<ObjectElement>()[row] =
        std::make_shared<PackedRagged>(RowOf(whole, row));
  return absl::OkStatus();
}

// Lays the parts end to end along their first axis.
absl::StatusOr<Tensor> Joined(const KernelContext& context,
                              absl::Span<const Tensor> parts, DType dtype) {
  Shape shape = parts.empty() ? Shape{0} : parts[0].shape();
  int64_t rows = 0;
  for (const Tensor& part : parts) {
    if (part.rank() == 0 ||
        part.shape().dims().subspan(1) != shape.dims().subspan(1))
      return InvalidArgument("values of the shapes ", parts[0].shape(), " and ",
                             part.shape(), " cannot be joined");
    rows += part.dim(0);
  }
  shape[0] = rows;
  ASSIGN_OR_RETURN(Tensor joined, context.AllocateTemporary(dtype, shape));
  for (int64_t first = 0; const Tensor& part : parts) {
    PlaceElement(part, joined, first, part.num_elements(), context.resources());
    first += part.num_elements();
  }
  return joined;
}

absl::Status Unpack(KernelContext& context, const Attrs& attrs) {
  const Tensor& packed = context.input(0);
  const int64_t ragged_rank = attrs.Int("output_ragged_rank") - packed.rank();
  const int64_t declared = attrs.Int("input_ragged_rank");
  // A vector of dense rows may make a dense tensor.
  const bool stacks = ragged_rank == -1 && packed.rank() == 1 && declared == -1;
  if (!stacks &&
      (ragged_rank < 0 || (declared >= 0 && declared != ragged_rank)))
    return InvalidArgument(
        "output_ragged_rank must be input_ragged_rank plus the rank of the "
        "variants, ",
        packed.rank());
  RETURN_IF_ERROR(CheckRoomForTensors(
      packed.rank() > 0 ? std::ranges::max(packed.shape().dims()) : 0,
      context.resources().allocator));
  RaggedTensor whole = {std::vector<Dims>(ragged_rank + 1, Dims{0})};
  std::vector<Tensor> values(packed.num_elements());
  for (int64_t i = 0; i < packed.num_elements(); ++i) {
    ASSIGN_OR_RETURN(const PackedRagged* element,
                     ObjectOf<PackedRagged>(packed.View(i, {})));
    const RaggedTensor& part = element->ragged;
    RETURN_IF_ERROR(
        CheckElementType(part.values.dtype(), attrs.Type("Tvalues")));
    if (std::ssize(part.splits) != (stacks ? 0 : ragged_rank))
      return InvalidArgument("element ", i, " has the ragged rank ",
                             part.splits.size(), ", not ", ragged_rank);
    if (packed.rank() == 0)
      return part.SetOutputs(context, attrs.Type("Tsplits"));
    values[i] = stacks
                    ? part.values.Reshaped(StackedShape(1, part.values.shape()))
                    : part.values;
    if (stacks) continue;
    if (part.values.rank() == 0)
      return InvalidArgument("element ", i,
                             " is a scalar, and cannot be a ragged row");
    whole.splits[0].push_back(whole.splits[0].back() + part.rows());
    for (int level = 0; level < ragged_rank; ++level) {
      Dims& splits = whole.splits[level + 1];
      for (const int64_t before = splits.back();
           const int64_t split : absl::MakeSpan(part.splits[level]).subspan(1))
        splits.push_back(before + split);
    }
  }
  ASSIGN_OR_RETURN(whole.values,
                   Joined(context, values, attrs.Type("Tvalues")));
  whole.Unflatten(packed.shape().dims());
  return whole.SetOutputs(context, attrs.Type("Tsplits"));
}

// A variant without a value stands for zeros.
absl::Status PackGradient(KernelContext& context, const Attrs& attrs) {
  const Tensor& packed = context.input(0);
  ASSIGN_OR_RETURN(const Dims splits, ToIntegers(context.input(1)));
  ASSIGN_OR_RETURN(const Dims dims, ToIntegers(context.input(2)));
  ASSIGN_OR_RETURN(
      Tensor * gradient,
      context.AllocateOutput(0, attrs.Type("Tvalues"), Shape(dims)));
  const int64_t total = gradient->num_elements();
  PlaceElement({}, *gradient, 0, total, context.resources());
  int64_t first = 0;
  for (int64_t i = 0; i < packed.num_elements() && total > 0; ++i) {
    const auto* element = dynamic_cast<const PackedRagged*>(
        packed.data<ObjectElement>()[i].get());
    if (element == nullptr) {
      const bool has_row = i + 1 < std::ssize(splits) && !dims.empty() &&
                           splits[i + 1] >= 0 && splits[i + 1] <= dims[0];
      first = has_row ? splits[i + 1] * (total / dims[0]) : total;
      continue;
    }
    const Tensor& values = element->ragged.values;
    RETURN_IF_ERROR(CheckElementType(values.dtype(), gradient->dtype()));
    if (values.num_elements() > total - first)
      return InvalidArgument("the gradients have more values than the shape ",
                             gradient->shape());
    PlaceElement(values, *gradient, first, values.num_elements(),
                 context.resources());
    first += values.num_elements();
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    PureOp("RaggedTensorToVariant",
           "(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: "
           "Tvalues) -> (encoded_ragged: variant)",
           "RAGGED_RANK: int >= 0; Tvalues: type; Tsplits: type = int64; "
           "batched_input: bool",
           WithAttrs<Pack>),
    PureOp("RaggedTensorFromVariant",
           "(encoded_ragged: variant) -> (output_nested_splits: "
           "output_ragged_rank * Tsplits, output_dense_values: Tvalues)",
           "input_ragged_rank: int >= -1; output_ragged_rank: int >= 0; "
           "Tvalues: type; Tsplits: type = int64",
           WithAttrs<Unpack>),
    PureOp("RaggedTensorToVariantGradient",
           "(encoded_ragged_grad: variant, row_splits: Tsplits, "
           "dense_values_shape: int32) -> (dense_values_grad: Tvalues)",
           "Tvalues: type; Tsplits: type = int64", WithAttrs<PackGradient>),
};

}  // namespace
}  // namespace stepscope
