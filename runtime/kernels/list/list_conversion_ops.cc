// Ops that cut a tensor into the elements of a list, or join a list's elements
// into a tensor.

#include <algorithm>
#include <utility>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/tensor_list.h"

namespace stepscope {
namespace {

// A new list for the rows of input 0.
absl::StatusOr<TensorList*> ListForRows(KernelContext& context,
                                        const Tensor& element_shape) {
  const Tensor& tensor = context.input(0);
  ASSIGN_OR_RETURN(const Shape declared, ParseElementShape(element_shape));
  ASSIGN_OR_RETURN(const Shape shape,
                   RowShape(tensor, context.resources().allocator));
  RETURN_IF_ERROR(CheckElementShape(declared, shape));
  return NewOutputList(context, tensor.dtype(), declared, 0);
}

absl::Status FromTensor(KernelContext& context) {
  const Tensor& tensor = context.input(0);
  ASSIGN_OR_RETURN(TensorList * list, ListForRows(context, context.input(1)));
  RETURN_IF_ERROR(list->Resize(tensor.dim(0)));
  const Shape shape(tensor.shape().dims().subspan(1));
  for (int64_t i = 0; i < tensor.dim(0); ++i)
    RETURN_IF_ERROR(list->Set(i, Row(tensor, i, shape)));
  return absl::OkStatus();
}

absl::Status SetRows(const KernelContext& context, const Tensor& tensor,
                     const Tensor& indices, bool may_grow, TensorList& list) {
  ASSIGN_OR_RETURN(const Shape shape,
                   RowShape(tensor, context.resources().allocator));
  if (indices.num_elements() != tensor.dim(0)) {
    return InvalidArgument("there are ", indices.num_elements(),
                           " indices for ", tensor.dim(0), " rows");
  }
  for (int64_t i = 0; i < tensor.dim(0); ++i) {
    const int64_t index = indices.data<int32_t>()[i];
    if (may_grow && index >= list.size())
      RETURN_IF_ERROR(list.Resize(index + 1));
    RETURN_IF_ERROR(list.Set(index, Row(tensor, i, shape)));
  }
  return absl::OkStatus();
}

absl::Status Scatter(KernelContext& context) {
  int64_t size = kUnknownDim;
  if (context.num_inputs() > 3) {
    ASSIGN_OR_RETURN(size, ScalarInput(context, 3, "num_elements"));
  }
  ASSIGN_OR_RETURN(TensorList * list, ListForRows(context, context.input(2)));
  if (size != kUnknownDim) RETURN_IF_ERROR(list->Resize(size));
  return SetRows(context, context.input(0), context.input(1),
                 /*may_grow=*/size == kUnknownDim, *list);
}

absl::Status ScatterIntoList(KernelContext& context) {
  const Tensor& tensor = context.input(1);
  const Tensor& indices = context.input(2);
  RETURN_IF_ERROR(WithRank(indices.shape(), 1, "the indices").status());
  ASSIGN_OR_RETURN(TensorList * list, ForwardInputList(context));
  RETURN_IF_ERROR(CheckElementType(list->dtype(), tensor.dtype()));
  return SetRows(context, tensor, indices, /*may_grow=*/true, *list);
}

absl::Status Split(KernelContext& context) {
  const Tensor& tensor = context.input(0);
  ASSIGN_OR_RETURN(const Shape declared, ParseElementShape(context.input(1)));
  ASSIGN_OR_RETURN(TensorList * list,
                   NewOutputList(context, tensor.dtype(), declared, 0));
  return ForEachPiece(tensor, context.input(2), [&](int64_t, Tensor piece) {
    return list->Push(std::move(piece));
  });
}

// Sets output 0 to `count` elements, along a new first axis.
absl::Status StackElements(KernelContext& context, const TensorList& list,
                           const Tensor& element_shape, int64_t count,
                           absl::FunctionRef<int64_t(int64_t)> index_at) {
  ASSIGN_OR_RETURN(Shape shape, list.DeclaredShape(element_shape));
  for (int64_t i = 0; i < count; ++i) {
    RETURN_IF_ERROR(CheckIndex(index_at(i), list.size()));
    RETURN_IF_ERROR(NarrowToElement(shape, list[index_at(i)]));
  }
  if (!shape.IsFullyKnown()) {
    return InvalidArgument("no element is set, and their shape ", shape,
                           " is not fully known; give a full element_shape");
  }
  ASSIGN_OR_RETURN(
      Tensor * output,
      context.AllocateOutput(0, list.dtype(), StackedShape(count, shape)));
  const int64_t run = shape.num_elements();
  for (int64_t i = 0; i < count; ++i)
    PlaceElement(list[index_at(i)], *output, i * run, run, context.resources());
  return absl::OkStatus();
}

class StackKernel final : public Kernel {
 public:
  explicit StackKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("element_dtype")),
        expected_size_(spec.attrs.Int("num_elements")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const TensorList* list, InputList(context, dtype_));
    if (!DimsAgree(list->size(), expected_size_)) {
      return InvalidArgument("the list has ", list->size(), " elements, not ",
                             expected_size_);
    }
    return StackElements(context, *list, context.input(1), list->size(),
                         [](int64_t i) { return i; });
  }

 private:
  const DType dtype_;
  const int64_t expected_size_;
};

absl::Status StackShape(const ShapeContext& context) {
  if (context.constants[1] == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Shape element,
                   ParseElementShape(*context.constants[1]));
  context.outputs[0] = StackedShape(
      std::max(context.attrs.Int("num_elements"), kUnknownDim), element);
  return absl::OkStatus();
}

absl::Status Gather(KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(const TensorList* list, InputList(context, dtype));
  const Tensor& indices = context.input(1);
  return StackElements(context, *list, context.input(2), indices.num_elements(),
                       [&](int64_t i) { return indices.data<int32_t>()[i]; });
}

absl::Status GatherShape(const ShapeContext& context) {
  if (context.constants[2] == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Shape element,
                   ParseElementShape(*context.constants[2]));
  context.outputs[0] = StackedShape(context.inputs[1].num_elements(), element);
  return absl::OkStatus();
}

// What is known of every element: the first dimension is unknown unless it is
// declared, or all that are set agree on it.
absl::StatusOr<Shape> ShapeToConcatenate(const TensorList& list,
                                         const Shape& declared) {
  Shape shape = declared;
  bool lengths_differ = false;
  for (int64_t i = 0; i < list.size(); ++i) {
    if (!list[i].has_value()) continue;
    const Shape& given = list[i].shape();
    RETURN_IF_ERROR(CheckElementShape(declared, given));
    if (shape.rank() > 0 && given.rank() > 0) {
      lengths_differ |= !DimsAgree(shape[0], given[0]);
      shape[0] = given[0];
    }
    RETURN_IF_ERROR(NarrowToElement(shape, list[i]));
  }
  if (shape.has_rank() && shape.rank() == 0)
    return InvalidArgument("the elements are scalars; stack them instead");
  if (!shape.has_rank() || !Shape(shape.dims().subspan(1)).IsFullyKnown()) {
    return InvalidArgument("no element is set, and their shape ", shape,
                           " is too vague; give a fuller element_shape");
  }
  if (lengths_differ) shape[0] = kUnknownDim;
  return shape;
}

// `unset_lengths` is for the elements that are not set, as far as it goes.
absl::Status Concatenate(KernelContext& context, const TensorList& list,
                         const Shape& declared,
                         absl::Span<const int64_t> unset_lengths) {
  ASSIGN_OR_RETURN(Shape shape, ShapeToConcatenate(list, declared));
  ASSIGN_OR_RETURN(Tensor * lengths,
                   context.AllocateOutput(1, DType::kInt64, {list.size()}));
  int64_t total = 0;
  for (int64_t i = 0; i < list.size(); ++i) {
    int64_t length =
        i < std::ssize(unset_lengths) ? unset_lengths[i] : shape[0];
    if (list[i].has_value()) length = list[i].dim(0);
    if (length < 0) {
      return InvalidArgument("element ", i,
                             " is not set, and leading_dims lacks its length");
    }
    lengths->mutable_data<int64_t>()[i] = length;
    ASSIGN_OR_RETURN(total, AddDims(total, length));
  }
  shape[0] = total;
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, list.dtype(), shape));
  const int64_t row = shape.Product(1, shape.rank());
  for (int64_t i = 0, first = 0; i < list.size(); ++i) {
    const int64_t count = lengths->data<int64_t>()[i] * row;
    PlaceElement(list[i], *output, first, count, context.resources());
    first += count;
  }
  return absl::OkStatus();
}

class ConcatKernel final : public Kernel {
 public:
  explicit ConcatKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("element_dtype")),
        declared_(spec.attrs.ShapeOf("element_shape")) {
    if (declared_.rank() > 0) declared_[0] = kUnknownDim;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const TensorList* list, InputList(context, dtype_));
    ASSIGN_OR_RETURN(const Shape declared,
                     MergeShapes(list->element_shape(), declared_));
    return Concatenate(context, *list, declared, {});
  }

 private:
  const DType dtype_;
  Shape declared_;
};

absl::Status ConcatV2(KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(const TensorList* list, InputList(context, dtype));
  ASSIGN_OR_RETURN(const Shape declared, list->DeclaredShape(context.input(1)));
  return Concatenate(context, *list, declared,
                     context.input(2).values<int64_t>());
}

absl::Status ConcatShape(const ShapeContext& context) {
  Shape& shape = context.outputs[0];
  if (context.inputs.size() == 1) {
    shape = context.attrs.ShapeOf("element_shape");
  } else if (context.constants[1] != nullptr) {
    ASSIGN_OR_RETURN(shape, ParseElementShape(*context.constants[1]));
  }
  if (shape.rank() > 0) shape[0] = kUnknownDim;
  context.outputs[1] = Shape::UnknownDims(1);
  return absl::OkStatus();
}

// The elements are views of the tensor, so nothing is copied.
constexpr OpDefinition CutOp(
    std::string_view name, std::string_view signature, KernelFactory cpu,
    std::string_view attrs = "element_dtype: type; shape_type: type") {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = ScalarShape,
          .cost = NoCost,
          .cpu = cpu,
          .generic_over_objects = true};
}

const OpRegistration kOps = {
    CutOp("TensorListFromTensor",
          "(tensor: element_dtype, element_shape: shape_type) -> "
          "(output_handle: variant)",
          FromFunction<FromTensor>),
    CutOp("TensorListScatter",
          "(tensor: element_dtype, indices: int32, element_shape: shape_type) "
          "-> (output_handle: variant)",
          FromFunction<Scatter>),
    CutOp("TensorListScatterV2",
          "(tensor: element_dtype, indices: int32, element_shape: shape_type, "
          "num_elements: int32) -> (output_handle: variant)",
          FromFunction<Scatter>),
    CutOp("TensorListScatterIntoExistingList",
          "(input_handle: variant, tensor: element_dtype, indices: int32) -> "
          "(output_handle: variant)",
          FromFunction<ScatterIntoList>, "element_dtype: type"),
    CutOp("TensorListSplit",
          "(tensor: element_dtype, element_shape: shape_type, lengths: int64) "
          "-> (output_handle: variant)",
          FromFunction<Split>),
    {.name = "TensorListStack",
     .signature = "(input_handle: variant, element_shape: int32) -> "
                  "(tensor: element_dtype)",
     .attrs = "element_dtype: type; num_elements: int = -1",
     .shape = StackShape,
     .cost = CopyCost,
     .cpu = Construct<StackKernel>,
     .generic_over_objects = true},
    {.name = "TensorListGather",
     .signature = "(input_handle: variant, indices: int32, "
                  "element_shape: int32) -> (values: element_dtype)",
     .attrs = "element_dtype: type",
     .shape = GatherShape,
     .cost = CopyCost,
     .cpu = Construct<WithElementType<Gather>>,
     .generic_over_objects = true},
    {.name = "TensorListConcat",
     .signature =
         "(input_handle: variant) -> (tensor: element_dtype, lengths: int64)",
     .attrs = "element_dtype: type; element_shape: shape = unknown",
     .shape = ConcatShape,
     .cost = CopyCost,
     .cpu = Construct<ConcatKernel>,
     .generic_over_objects = true},
    {.name = "TensorListConcatV2",
     .signature = "(input_handle: variant, element_shape: shape_type, "
                  "leading_dims: int64) -> "
                  "(tensor: element_dtype, lengths: int64)",
     .attrs = "element_dtype: type; shape_type: type",
     .shape = ConcatShape,
     .cost = CopyCost,
     .cpu = Construct<WithElementType<ConcatV2>>,
     .generic_over_objects = true},
};

}  // namespace
}  // namespace stepscope
