// The lists of functional loops. A list is a value: an op that changes one
// gives a new list, which takes over the old one if nothing else can see that.

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/list/charged_vector.h"
#include "runtime/kernels/list/elements.h"

namespace stepscope {
namespace {

struct TensorList final : Object {
  static constexpr std::string_view kKind = "a tensor list";

  TensorList(DType dtype, Shape element_shape, Allocator& allocator)
      : dtype(dtype),
        element_shape(std::move(element_shape)),
        elements(allocator) {}

  std::string_view kind() const override { return kKind; }

  const DType dtype;
  // Every element fits it. May be partly known, or not at all.
  const Shape element_shape;
  // One that was never set holds nothing, and reads as zeros.
  ChargedVector<Tensor> elements;
};

absl::StatusOr<TensorList*> ListOf(const KernelContext& context, DType dtype) {
  ASSIGN_OR_RETURN(TensorList * list, ObjectOf<TensorList>(context.input(0)));
  RETURN_IF_ERROR(CheckElementType(list->dtype, dtype));
  return list;
}

absl::StatusOr<TensorList*> AllocateList(KernelContext& context, DType dtype,
                                         const Shape& element_shape,
                                         int64_t size) {
  const auto list = std::make_shared<TensorList>(dtype, element_shape,
                                                 context.resources().allocator);
  RETURN_IF_ERROR(list->elements.GrowTo(size));
  ASSIGN_OR_RETURN(Tensor handle, Tensor::OfObject(DType::kVariant, list));
  context.SetOutput(0, std::move(handle));
  return list.get();
}

// The shape that an `element_shape` input spells: -1 for an unknown dimension,
// and as a scalar for an unknown rank.
absl::StatusOr<Shape> SpelledShape(const Tensor& input) {
  if (input.rank() == 0) {
    ASSIGN_OR_RETURN(const int64_t value, ToInteger(input, "element_shape"));
    if (value == kUnknownDim) return Shape::UnknownRank();
    return InvalidArgument("a scalar element_shape must be -1, not ", value);
  }
  RETURN_IF_ERROR(WithRank(input.shape(), 1, "element_shape").status());
  RETURN_IF_ERROR(ShapeOfRank(input.num_elements()).status());
  ASSIGN_OR_RETURN(const Dims dims, ToIntegers(input));
  for (const int64_t dim : dims) {
    if (dim < kUnknownDim)
      return InvalidArgument("element_shape has the dimension ", dim);
  }
  return Shape(dims);
}

absl::StatusOr<Shape> DeclaredShape(const TensorList& list,
                                    const Tensor& input) {
  ASSIGN_OR_RETURN(const Shape spelled, SpelledShape(input));
  return MergeShapes(list.element_shape, spelled);
}

// The one shape of all elements that are set, or `shape` if none is.
absl::StatusOr<Shape> SharedShape(const TensorList& list, Shape shape) {
  for (const Tensor& element : list.elements) {
    if (!element.has_value()) continue;
    RETURN_IF_ERROR(CheckElementShape(shape, element.shape()));
    shape = element.shape();
  }
  return shape;
}

class ReserveKernel final : public Kernel {
 public:
  explicit ReserveKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("element_dtype")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, SpelledShape(context.input(0)));
    ASSIGN_OR_RETURN(const int32_t size,
                     ScalarInput(context, 1, "num_elements"));
    if (size < 0) {
      return InvalidArgument("num_elements must not be negative, but it is ",
                             size);
    }
    return AllocateList(context, dtype_, shape, size).status();
  }

 private:
  const DType dtype_;
};

absl::Status FromTensor(KernelContext& context) {
  const Tensor& tensor = context.input(0);
  ASSIGN_OR_RETURN(const Shape declared, SpelledShape(context.input(1)));
  ASSIGN_OR_RETURN(const Shape shape,
                   RowShape(tensor, context.resources().allocator));
  RETURN_IF_ERROR(CheckElementShape(declared, shape));
  ASSIGN_OR_RETURN(TensorList * list, AllocateList(context, tensor.dtype(),
                                                   declared, tensor.dim(0)));
  for (int64_t i = 0; i < tensor.dim(0); ++i)
    list->elements[i] = Row(tensor, i, shape);
  return absl::OkStatus();
}

absl::Status Length(KernelContext& context) {
  ASSIGN_OR_RETURN(const TensorList* list,
                   ObjectOf<TensorList>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor * length,
                   context.AllocateOutput(0, DType::kInt32, {}));
  *length->mutable_data<int32_t>() =
      static_cast<int32_t>(list->elements.size());
  return absl::OkStatus();
}

class GetItemKernel final : public Kernel {
 public:
  explicit GetItemKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("element_dtype")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const TensorList* list, ListOf(context, dtype_));
    ASSIGN_OR_RETURN(const int32_t index, ScalarInput(context, 1, "the index"));
    RETURN_IF_ERROR(CheckIndex(index, list->elements.size()));
    Tensor item = list->elements[index];
    if (!item.has_value()) {
      ASSIGN_OR_RETURN(Shape shape, DeclaredShape(*list, context.input(2)));
      if (!shape.IsFullyKnown()) {
        ASSIGN_OR_RETURN(shape, SharedShape(*list, shape));
      }
      ASSIGN_OR_RETURN(item, ZeroElement(dtype_, shape, context.resources()));
    }
    context.SetOutput(0, std::move(item));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

class SetItemKernel final : public Kernel {
 public:
  explicit SetItemKernel(const KernelSpec& spec)
      : may_grow_(spec.attrs.Bool("resize_if_index_out_of_bounds")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& item = context.input(2);
    ASSIGN_OR_RETURN(TensorList * list, ListOf(context, item.dtype()));
    ASSIGN_OR_RETURN(const int32_t index, ScalarInput(context, 1, "the index"));
    RETURN_IF_ERROR(CheckElementShape(list->element_shape, item.shape()));
    if (context.IsLastUseOfInput(0)) {
      context.SetOutput(0, context.input(0));
    } else {
      const ChargedVector<Tensor>& old = list->elements;
      ASSIGN_OR_RETURN(list, AllocateList(context, list->dtype,
                                          list->element_shape, old.size()));
      for (int64_t i = 0; i < old.size(); ++i) list->elements[i] = old[i];
    }
    if (may_grow_) RETURN_IF_ERROR(list->elements.GrowTo(int64_t{index} + 1));
    RETURN_IF_ERROR(CheckIndex(index, list->elements.size()));
    list->elements[index] = item;
    return absl::OkStatus();
  }

 private:
  const bool may_grow_;
};

class StackKernel final : public Kernel {
 public:
  explicit StackKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("element_dtype")),
        expected_size_(spec.attrs.Int("num_elements")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const TensorList* list, ListOf(context, dtype_));
    const int64_t size = list->elements.size();
    if (!DimsAgree(size, expected_size_)) {
      return InvalidArgument("the list has ", size, " elements, not ",
                             expected_size_);
    }
    ASSIGN_OR_RETURN(Shape shape, DeclaredShape(*list, context.input(1)));
    ASSIGN_OR_RETURN(shape, SharedShape(*list, shape));
    if (!shape.IsFullyKnown()) {
      return InvalidArgument("no element is set, and their shape ", shape,
                             " is not fully known; give a full element_shape");
    }
    ASSIGN_OR_RETURN(
        Tensor * output,
        context.AllocateOutput(0, dtype_, StackedShape(size, shape)));
    const int64_t count = shape.num_elements();
    for (int64_t i = 0; i < size; ++i)
      PlaceElement(list->elements[i], *output, i * count, count,
                   context.pool());
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const int64_t expected_size_;
};

absl::Status StackShape(const ShapeContext& context) {
  if (context.constants[1] == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Shape element, SpelledShape(*context.constants[1]));
  context.outputs[0] = StackedShape(
      std::max(context.attrs.Int("num_elements"), kUnknownDim), element);
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "TensorListReserve",
     .signature = "(element_shape: shape_type, num_elements: int32) -> "
                  "(handle: variant)",
     .attrs = "element_dtype: type; shape_type: type",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = Construct<ReserveKernel>},
    {.name = "TensorListFromTensor",
     .signature = "(tensor: element_dtype, element_shape: shape_type) -> "
                  "(output_handle: variant)",
     .attrs = "element_dtype: type; shape_type: type",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<FromTensor>},
    {.name = "TensorListLength",
     .signature = "(input_handle: variant) -> (length: int32)",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<Length>},
    // An element that is set is returned whatever `element_shape` says, so that
    // input tells nothing certain of the output.
    {.name = "TensorListGetItem",
     .signature = "(input_handle: variant, index: int32, element_shape: int32) "
                  "-> (item: element_dtype)",
     .attrs = "element_dtype: type",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<GetItemKernel>},
    {.name = "TensorListSetItem",
     .signature = "(input_handle: variant, index: int32, item: element_dtype) "
                  "-> (output_handle: variant)",
     .attrs =
         "element_dtype: type; resize_if_index_out_of_bounds: bool = false",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = Construct<SetItemKernel>},
    {.name = "TensorListStack",
     .signature = "(input_handle: variant, element_shape: int32) -> "
                  "(tensor: element_dtype)",
     .attrs = "element_dtype: type; num_elements: int = -1",
     .shape = StackShape,
     .cost = CopyCost,
     .cpu = Construct<StackKernel>},
};

}  // namespace
}  // namespace stepscope
