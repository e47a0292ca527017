// Ops that make a tensor list, and read or change one element of it.

#include <utility>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/tensor_list.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status Reserve(KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(const Shape shape, ParseElementShape(context.input(0)));
  ASSIGN_OR_RETURN(const int32_t size, ScalarInput(context, 1, "num_elements"));
  return NewOutputList(context, dtype, shape, size).status();
}

absl::Status Empty(KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(const Shape shape, ParseElementShape(context.input(0)));
  ASSIGN_OR_RETURN(const int32_t max_size,
                   ScalarInput(context, 1, "max_num_elements"));
  ASSIGN_OR_RETURN(TensorList * list, NewOutputList(context, dtype, shape, 0));
  list->set_max_size(max_size);
  return absl::OkStatus();
}

absl::Status Length(KernelContext& context) {
  ASSIGN_OR_RETURN(const TensorList* list,
                   ObjectOf<TensorList>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor * length,
                   context.AllocateOutput(0, DType::kInt32, {}));
  *length->mutable_data<int32_t>() = static_cast<int32_t>(list->size());
  return absl::OkStatus();
}

class ElementShapeKernel final : public Kernel {
 public:
  explicit ElementShapeKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("shape_type")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const TensorList* list,
                     ObjectOf<TensorList>(context.input(0)));
    const Shape& shape = list->element_shape();
    const Tensor spelled = shape.has_rank()
                               ? Tensor::Vector<int64_t>(
                                     {shape.dims().begin(), shape.dims().end()})
                               : Tensor::Scalar(kUnknownDim);
    ASSIGN_OR_RETURN(Tensor output, Converted(context, spelled, dtype_));
    context.SetOutput(0, std::move(output));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

// An element, or zeros if it is not set. The last input is `element_shape`.
absl::StatusOr<Tensor> ItemAt(const KernelContext& context,
                              const TensorList& list, int64_t index) {
  RETURN_IF_ERROR(CheckIndex(index, list.size()));
  if (list[index].has_value()) return list[index];
  ASSIGN_OR_RETURN(Shape shape,
                   list.DeclaredShape(context.input(context.num_inputs() - 1)));
  if (!shape.IsFullyKnown()) {
    for (int64_t i = 0; i < list.size(); ++i)
      RETURN_IF_ERROR(NarrowToElement(shape, list[i]));
  }
  return ZeroElement(list.dtype(), shape, context.resources());
}

absl::Status GetItem(KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(const TensorList* list, InputList(context, dtype));
  ASSIGN_OR_RETURN(const int32_t index, ScalarInput(context, 1, "the index"));
  ASSIGN_OR_RETURN(Tensor item, ItemAt(context, *list, index));
  context.SetOutput(0, std::move(item));
  return absl::OkStatus();
}

class SetItemKernel final : public Kernel {
 public:
  explicit SetItemKernel(const KernelSpec& spec)
      : may_grow_(spec.attrs.Bool("resize_if_index_out_of_bounds")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& item = context.input(2);
    ASSIGN_OR_RETURN(const int64_t index, ScalarInput(context, 1, "the index"));
    ASSIGN_OR_RETURN(TensorList * list, ForwardInputList(context));
    RETURN_IF_ERROR(CheckElementType(list->dtype(), item.dtype()));
    if (may_grow_ && index >= list->size())
      RETURN_IF_ERROR(list->Resize(index + 1));
    return list->Set(index, item);
  }

 private:
  const bool may_grow_;
};

absl::Status PushBack(KernelContext& context) {
  ASSIGN_OR_RETURN(TensorList * list, ForwardInputList(context));
  RETURN_IF_ERROR(CheckElementType(list->dtype(), context.input(1).dtype()));
  return list->Push(context.input(1));
}

absl::Status PopBack(KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(TensorList * list, ForwardInputList(context));
  RETURN_IF_ERROR(CheckElementType(list->dtype(), dtype));
  if (list->size() == 0) return InvalidArgument("the list is empty");
  ASSIGN_OR_RETURN(Tensor item, ItemAt(context, *list, list->size() - 1));
  context.SetOutput(1, std::move(item));
  return list->Resize(list->size() - 1);
}

absl::Status Resize(KernelContext& context) {
  ASSIGN_OR_RETURN(const int32_t size, ScalarInput(context, 1, "the size"));
  ASSIGN_OR_RETURN(TensorList * list, ForwardInputList(context));
  return list->Resize(size);
}

// An element that is set is returned whatever `element_shape` says, so that
// input cannot be used to infer an output's shape.
constexpr OpDefinition ListOp(std::string_view name, std::string_view signature,
                              std::string_view attrs, KernelFactory cpu,
                              ShapeFunction shape = ScalarShape) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = shape,
          .cost = NoCost,
          .cpu = cpu,
          .generic_over_objects = true};
}

constexpr std::string_view kTyped = "element_dtype: type";
constexpr std::string_view kShaped = "element_dtype: type; shape_type: type";

const OpRegistration kOps = {
    ListOp(
        "TensorListReserve",
        "(element_shape: shape_type, num_elements: int32) -> (handle: variant)",
        kShaped, Construct<WithElementType<Reserve>>),
    ListOp("EmptyTensorList",
           "(element_shape: shape_type, max_num_elements: int32) -> (handle: "
           "variant)",
           kShaped, Construct<WithElementType<Empty>>),
    ListOp("TensorListLength", "(input_handle: variant) -> (length: int32)", "",
           FromFunction<Length>),
    ListOp("TensorListElementShape",
           "(input_handle: variant) -> (element_shape: shape_type)",
           "shape_type: type", Construct<ElementShapeKernel>, UnknownShape),
    ListOp("TensorListGetItem",
           "(input_handle: variant, index: int32, element_shape: int32) -> "
           "(item: element_dtype)",
           kTyped, Construct<WithElementType<GetItem>>, UnknownShape),
    ListOp("TensorListSetItem",
           "(input_handle: variant, index: int32, item: element_dtype) -> "
           "(output_handle: variant)",
           "element_dtype: type; resize_if_index_out_of_bounds: bool = false",
           Construct<SetItemKernel>),
    ListOp("TensorListPushBack",
           "(input_handle: variant, tensor: element_dtype) -> (output_handle: "
           "variant)",
           kTyped, FromFunction<PushBack>),
    ListOp("TensorListPopBack",
           "(input_handle: variant, element_shape: int32) -> (output_handle: "
           "variant, tensor: element_dtype)",
           kTyped, Construct<WithElementType<PopBack>>, UnknownShape),
    ListOp("TensorListResize",
           "(input_handle: variant, size: int32) -> (output_handle: variant)",
           "", FromFunction<Resize>),
};

}  // namespace
}  // namespace stepscope
