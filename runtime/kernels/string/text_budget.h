// The characters of strings live on the heap, where the allocator does not see
// them. A kernel whose text may far outgrow its inputs counts it here before
// making it, so that the memory limit still turns into an error.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_TEXT_BUDGET_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_TEXT_BUDGET_H_

#include "runtime/ops/kernel.h"

namespace stepscope {

// Starts at what the step's allocator has left. Amounts are doubles, so that
// products of the user's numbers cannot overflow.
class TextBudget {
 public:
  explicit TextBudget(const KernelContext& context)
      : bytes_left_(context.resources().allocator.bytes_limit() -
                    context.resources().allocator.bytes_in_use()) {}

  absl::Status CheckRoomFor(double bytes) const {
    if (bytes <= bytes_left_) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        "the data that it makes would pass the memory limit");
  }

  absl::Status Spend(double bytes) {
    RETURN_IF_ERROR(CheckRoomFor(bytes));
    bytes_left_ -= bytes;
    return absl::OkStatus();
  }

 private:
  double bytes_left_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_TEXT_BUDGET_H_
