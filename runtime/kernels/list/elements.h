// What tensor arrays and tensor lists both do with their elements: cut them
// from a tensor, lay them end to end, and make zeros for a missing one.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_ELEMENTS_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_ELEMENTS_H_

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// An int32 input that must be a scalar. `what` names it, as in "the index".
absl::StatusOr<int32_t> ScalarInput(const KernelContext& context, int index,
                                    std::string_view what);

absl::Status CheckElementType(DType held, DType asked);
absl::Status CheckElementShape(const Shape& allowed, const Shape& given);
absl::Status CheckIndex(int64_t index, int64_t size);

// Refines the partly known `shape` to the shape of `element`, and fails if the
// two disagree. Does nothing if `element` has no value.
absl::Status NarrowToElement(Shape& shape, const Tensor& element);

// Fails unless the allocator has room for the Tensor objects of `count`
// tensors, apart from their elements.
absl::Status CheckRoomForTensors(int64_t count, const Allocator& allocator);

// Returns the shape of `count` elements stacked along a new first axis. Both
// arguments may be unknown.
Shape StackedShape(int64_t count, Shape element);

// Returns the shape of one slice along a tensor's first axis. Fails if there is
// no room for a Tensor object for every slice.
absl::StatusOr<Shape> RowShape(const Tensor& tensor,
                               const Allocator& allocator);

// Returns one slice along the first axis. It shares the tensor's elements.
inline Tensor Row(const Tensor& tensor, int64_t index, const Shape& shape) {
  return tensor.View(index * shape.num_elements(), shape);
}

// Cuts a tensor along its first axis into pieces of these int64 lengths.
absl::Status ForEachPiece(
    const Tensor& tensor, const Tensor& lengths,
    absl::FunctionRef<absl::Status(int64_t, Tensor)> visit);

// ZerosLike and AddN, of elements that may be variants themselves.
absl::StatusOr<Tensor> ZerosLikeElement(const Tensor& element,
                                        const StepResources& resources);
absl::StatusOr<Tensor> AddElements(const Tensor& a, const Tensor& b,
                                   const StepResources& resources);

// Stands in for an element that was never written.
absl::StatusOr<Tensor> ZeroElement(DType dtype, const Shape& shape,
                                   const StepResources& resources);

// Copies `count` values of `element` into `target`, from index `first` on.
// Writes zeros if `element` has no value.
void PlaceElement(const Tensor& element, Tensor& target, int64_t first,
                  int64_t count, const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_ELEMENTS_H_
