#include "runtime/kernels/list/elements.h"

#include <algorithm>

#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/evaluate.h"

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

absl::Status NarrowToElement(Shape& shape, const Tensor& element) {
  if (!element.has_value()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckElementShape(shape, element.shape()));
  shape = element.shape();
  return absl::OkStatus();
}

absl::Status CheckRoomForTensors(int64_t count, const Allocator& allocator) {
  const int64_t room = allocator.bytes_limit() - allocator.bytes_in_use();
  if (count <= room / int64_t{sizeof(Tensor)}) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("no room for ", count, " elements"));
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

absl::Status ForEachPiece(
    const Tensor& tensor, const Tensor& lengths,
    absl::FunctionRef<absl::Status(int64_t, Tensor)> visit) {
  if (tensor.rank() == 0)
    return InvalidArgument("a scalar cannot be split into elements");
  RETURN_IF_ERROR(WithRank(lengths.shape(), 1, "the lengths").status());
  int64_t rest = tensor.dim(0);
  for (const int64_t length : lengths.values<int64_t>())
    rest = length < 0 || length > rest ? -1 : rest - length;
  if (rest != 0)
    return InvalidArgument(
        "the lengths must not be negative, and must add up to ", tensor.dim(0));
  Shape shape = tensor.shape();
  int64_t first = 0;
  for (int64_t i = 0; i < lengths.num_elements(); ++i) {
    shape[0] = lengths.data<int64_t>()[i];
    RETURN_IF_ERROR(visit(i, tensor.View(first, shape)));
    first += shape.num_elements();
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> ZerosLikeElement(const Tensor& element,
                                        const StepResources& resources) {
  ASSIGN_OR_RETURN(std::vector<Tensor> zeros,
                   Evaluate("ZerosLike", {}, {element}, resources));
  return std::move(zeros[0]);
}

absl::StatusOr<Tensor> AddElements(const Tensor& a, const Tensor& b,
                                   const StepResources& resources) {
  ASSIGN_OR_RETURN(std::vector<Tensor> sum,
                   Evaluate("AddN", {}, {a, b}, resources));
  return std::move(sum[0]);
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
  PlaceElement(Tensor(), zeros, 0, zeros.num_elements(), resources);
  return zeros;
}

void PlaceElement(const Tensor& element, Tensor& target, int64_t first,
                  int64_t count, const StepResources& resources) {
  const Region to{first, {{count, 1}}};
  if (element.has_value()) {
    CopyRegion(element, to.Packed(), target, to, resources);
  } else {
    FillRegion(nullptr, target, to, resources);
  }
}

}  // namespace stepscope
