// The characters of strings are normally charged to the memory limit after a
// kernel has made them. A kernel whose output text may be far larger than its
// inputs reserves room here first, so that it fails before it takes the memory.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_TEXT_BUDGET_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_TEXT_BUDGET_H_

#include "runtime/core/memory_charge.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// Holds the reserved room until it is destroyed. Amounts are doubles, so that
// multiplying the user's numbers cannot overflow.
class TextBudget {
 public:
  explicit TextBudget(const KernelContext& context)
      : allocator_(context.resources().allocator) {}

  absl::Status CheckRoomFor(double bytes) {
    // Extra room to reserve, so that most calls need not take the allocator's
    // lock.
    constexpr double kSpare = 4096;
    if (spent_ + bytes <= static_cast<double>(room_.bytes()))
      return absl::OkStatus();
    return WithContext(room_.Resize(allocator_, spent_ + bytes + kSpare),
                       "the data that it makes would pass the memory limit");
  }

  absl::Status Spend(double bytes) {
    RETURN_IF_ERROR(CheckRoomFor(bytes));
    spent_ += bytes;
    return absl::OkStatus();
  }

 private:
  Allocator& allocator_;
  MemoryCharge room_;
  double spent_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_TEXT_BUDGET_H_
