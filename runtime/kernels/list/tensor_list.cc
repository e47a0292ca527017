#include "runtime/kernels/list/tensor_list.h"

#include <algorithm>
#include <memory>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/recycled.h"

namespace stepscope {

Variant::OrError TensorList::Zeros(const StepResources& resources) const {
  ASSIGN_OR_RETURN(ElementTree zeros, elements_.Zeros(resources));
  return std::make_shared<TensorList>(dtype_, element_shape_, std::move(zeros),
                                      depth());
}

Variant::OrError TensorList::Plus(const Tensor& other,
                                  const StepResources& resources) const {
  ASSIGN_OR_RETURN(const TensorList* list, ObjectOf<TensorList>(other));
  RETURN_IF_ERROR(CheckElementType(dtype_, list->dtype_));
  if (size() != list->size()) {
    return InvalidArgument("lists of ", size(), " and ", list->size(),
                           " elements cannot be added");
  }
  ASSIGN_OR_RETURN(Shape shape,
                   MergeShapes(element_shape_, list->element_shape_));
  ASSIGN_OR_RETURN(ElementTree sums,
                   elements_.Plus(list->elements_, resources));
  return std::make_shared<TensorList>(dtype_, std::move(shape), std::move(sums),
                                      std::max(depth(), list->depth()));
}

absl::Status TensorList::Set(int64_t index, Tensor element) {
  RETURN_IF_ERROR(CheckIndex(index, size()));
  RETURN_IF_ERROR(CheckElementShape(element_shape_, element.shape()));
  RETURN_IF_ERROR(Admit(element));
  may_be_on_device_ |= element.device() != nullptr;
  return elements_.Set(index, std::move(element));
}

absl::Status TensorList::MoveToHost(Allocator& allocator,
                                    const DeviceObserver* observer) {
  for (int64_t i = 0; i < size(); ++i) {
    if (elements_[i].device() == nullptr) continue;
    ASSIGN_OR_RETURN(Tensor element, elements_[i].Copy(allocator, observer));
    RETURN_IF_ERROR(elements_.Set(i, std::move(element)));
  }
  may_be_on_device_ = false;
  return absl::OkStatus();
}

absl::Status TensorList::Push(Tensor element) {
  if (max_size_ >= 0 && size() >= max_size_)
    return InvalidArgument("the list is full: max_num_elements is ", max_size_);
  RETURN_IF_ERROR(Resize(size() + 1));
  return Set(size() - 1, std::move(element));
}

absl::Status TensorList::Resize(int64_t size) {
  if (size < 0)
    return InvalidArgument("a list cannot have ", size, " elements");
  return elements_.Resize(size);
}

absl::StatusOr<Shape> TensorList::DeclaredShape(const Tensor& input) const {
  ASSIGN_OR_RETURN(const Shape spelled, ParseElementShape(input));
  return MergeShapes(element_shape_, spelled);
}

absl::StatusOr<Shape> ParseElementShape(const Tensor& input) {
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

absl::StatusOr<const TensorList*> InputList(const KernelContext& context,
                                            DType dtype) {
  ASSIGN_OR_RETURN(const TensorList* list,
                   ObjectOf<TensorList>(context.input(0)));
  RETURN_IF_ERROR(CheckElementType(list->dtype(), dtype));
  return list;
}

absl::StatusOr<TensorList*> NewOutputList(KernelContext& context, DType dtype,
                                          const Shape& element_shape,
                                          int64_t size) {
  const auto list = MakeRecycled<TensorList>(
      dtype, element_shape, ElementTree(context.resources().allocator));
  RETURN_IF_ERROR(list->Resize(size));
  RETURN_IF_ERROR(SetOutputToVariant(context, 0, list));
  return list.get();
}

absl::StatusOr<TensorList*> ForwardInputList(KernelContext& context) {
  ASSIGN_OR_RETURN(TensorList * list, ObjectOf<TensorList>(context.input(0)));
  if (context.IsLastUseOfInput(0)) {
    context.SetOutput(0, context.input(0));
    return list;
  }
  const auto copy = MakeRecycled<TensorList>(*list);
  RETURN_IF_ERROR(SetOutputToVariant(context, 0, copy));
  return copy.get();
}

}  // namespace stepscope
