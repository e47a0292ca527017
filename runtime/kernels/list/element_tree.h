// A sequence of tensors that is cheap to copy and then to change.
//
// A loop and its gradient often read a list after they have made a changed
// version of it. So the elements are the leaves of a wide tree: copies share
// its nodes, a change copies only the shared nodes on one path, and elements
// that were never set have no nodes at all.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_ELEMENT_TREE_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_ELEMENT_TREE_H_

#include <cstdint>

#include "runtime/ops/kernel.h"

namespace stepscope {

// Different copies may be used by different threads.
class ElementTree {
 public:
  explicit ElementTree(Allocator& allocator) : allocator_(&allocator) {}

  int64_t size() const { return size_; }

  // Returns a tensor without a value if the element was never set. Here and in
  // Set, the index must be in range.
  const Tensor& operator[](int64_t index) const;
  absl::Status Set(int64_t index, Tensor value);

  // `size` is not negative. Fails unless there is room to set every element.
  absl::Status Resize(int64_t size);

  // In the result of both, an element is unset if it is unset in every operand.
  // `other` must have the same size.
  absl::StatusOr<ElementTree> Zeros(const StepResources& resources) const;
  absl::StatusOr<ElementTree> Plus(const ElementTree& other,
                                   const StepResources& resources) const;

 private:
  absl::Status ForgetFrom(int64_t first);

  Allocator* allocator_;
  Tensor root_;
  int64_t size_ = 0;
  // How far to shift an index to get the number of the root's child that holds
  // it. The shift is the smallest that the size allows, so that trees of the
  // same size have the same structure.
  int root_shift_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_ELEMENT_TREE_H_
