// Counts memory that comes from the heap against an allocator's limit: the
// entries of a table, or the elements that wait in a queue.

#ifndef STEPSCOPE_RUNTIME_CORE_MEMORY_CHARGE_H_
#define STEPSCOPE_RUNTIME_CORE_MEMORY_CHARGE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "runtime/core/allocator.h"

namespace stepscope {

class HostAllocator;

// A charge starts at zero, and its destructor gives the bytes back. Not
// thread-safe.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  MemoryCharge(MemoryCharge&& other) noexcept;
  MemoryCharge& operator=(MemoryCharge&& other) noexcept;
  ~MemoryCharge();

  int64_t bytes() const { return bytes_; }

  // Sets the charge to `bytes`. On RESOURCE_EXHAUSTED the charge is unchanged.
  // The amount is a double, so that multiplying the user's numbers cannot
  // overflow. The charge stays with the first HostAllocator that it is given,
  // which must outlive it. Other kinds of allocator count nothing.
  absl::Status Resize(Allocator& allocator, double bytes);

 private:
  HostAllocator* allocator_ = nullptr;
  int64_t bytes_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_MEMORY_CHARGE_H_
