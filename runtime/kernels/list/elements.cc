#include "runtime/kernels/list/elements.h"

#include <algorithm>

#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {

absl::StatusOr<int32_t> ScalarInput(const KernelContext& context, int index,
                                    std::string_view what) {
  const Tensor& input = context.input(index);
  if (input.rank() == 0) return *input.data<int32_t>();
  return InvalidArgument(what, " must be a scalar, but its shape is ",
                         input.shape());
}

absl::Status CheckElementType(DType held, DType asked) {
  if (held == asked) return absl::OkStatus();
  return InvalidArgument("the elements are ", held, ", not ", asked);
}

absl::Status CheckElementShape(const Shape& allowed, const Shape& given) {
  if (!allowed.has_rank() ||
      std::ranges::equal(allowed.dims(), given.dims(), DimsAgree))
    return absl::OkStatus();
  return InvalidArgument("an element must have the shape ", allowed, ", not ",
                         given);
}

absl::Status CheckIndex(int64_t index, int64_t size) {
  if (index >= 0 && index < size) return absl::OkStatus();
  return InvalidArgument("the index ", index, " is outside the range [0, ",
                         size, ")");
}

Shape StackedShape(int64_t count, Shape element) {
  if (element.has_rank()) element.Insert(0, count);
  return element;
}

absl::StatusOr<Shape> RowShape(const Tensor& tensor,
                               const Allocator& allocator) {
  if (tensor.rank() == 0)
    return InvalidArgument("a scalar cannot be split into elements");
  Shape shape = tensor.shape();
  shape.Erase(0);
  // Each row keeps its dimensions, and many of them go to the heap, where the
  // allocator does not see them.
  const int64_t room = allocator.bytes_limit() - allocator.bytes_in_use();
  if (tensor.dim(0) > room / (tensor.rank() * int64_t{sizeof(int64_t)})) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "no room for the rows of a ", tensor.Describe(), " tensor"));
  }
  return shape;
}

absl::StatusOr<Tensor> ZeroElement(DType dtype, const Shape& shape,
                                   const StepResources& resources) {
  if (!shape.IsFullyKnown()) {
    return InvalidArgument(
        "the element was never written, and its shape ", shape,
        " is too vague for zeros; give a full element_shape");
  }
  ASSIGN_OR_RETURN(Tensor zeros,
                   Tensor::Create(dtype, shape, resources.allocator));
  PlaceElement(Tensor(), zeros, 0, zeros.num_elements(), resources.pool);
  return zeros;
}

void PlaceElement(const Tensor& element, Tensor& target, int64_t first,
                  int64_t count, IntraOpPool& pool) {
  const Region to{first, {{count, 1}}};
  if (element.has_value()) {
    CopyRegion(element, to.Packed(), target, to, pool);
  } else {
    FillRegion(nullptr, target, to, pool);
  }
}

}  // namespace stepscope
