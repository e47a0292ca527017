// The tensors of one element that waits in a queue, or in a dataset's buffer.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_HELD_ELEMENT_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_HELD_ELEMENT_H_

#include <utility>
#include <vector>

#include "runtime/core/memory_charge.h"
#include "runtime/core/status_macros.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// The tensors may all be views of one block, so that they cost the allocator
// nothing. The size of this struct is therefore charged to the memory limit
// too.
struct HeldElement {
  static absl::StatusOr<HeldElement> Create(std::vector<Tensor> tensors,
                                            Allocator& allocator) {
    constexpr size_t kHeapHeader = 16;
    HeldElement held{std::move(tensors)};
    RETURN_IF_ERROR(WithContext(
        held.charge.Resize(
            allocator,
            static_cast<double>(sizeof(held) + kHeapHeader +
                                held.tensors.capacity() * sizeof(Tensor))),
        "no room to hold another element"));
    return held;
  }

  std::vector<Tensor> tensors;
  MemoryCharge charge;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_HELD_ELEMENT_H_
