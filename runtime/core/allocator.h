// Where tensors get their memory. Each allocator belongs to one kind of device,
// so a tensor knows where it lives through its allocator.

#ifndef STEPSCOPE_RUNTIME_CORE_ALLOCATOR_H_
#define STEPSCOPE_RUNTIME_CORE_ALLOCATOR_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace stepscope {

// Every block starts on a cache line, which is also the widest SIMD load.
inline constexpr size_t kAlignment = 64;

class Tensor;

// How a step traces or records the work that it queues on a device. It is
// defined in devices/gpu/device_observer.h, and is null in most steps.
struct DeviceObserver;

// The memory of an accelerator, which the host must not read or write. Work on
// it runs in the order in which it was queued.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  // The tensors have the same size. The target is here, or else it is on the
  // host and the source is here. Waits for the copy if either is on the host.
  virtual absl::Status Copy(const Tensor& source, Tensor& target,
                            const DeviceObserver* observer) = 0;
};

// Thread-safe. Must outlive its blocks.
class Allocator {
 public:
  explicit Allocator(DeviceMemory* device = nullptr) : device_(device) {}
  virtual ~Allocator() = default;

  // Null if its blocks are in main memory.
  DeviceMemory* device() const { return device_; }

  // As step stats show it, such as "cpu".
  virtual std::string_view name() const = 0;

  // Fails with RESOURCE_EXHAUSTED. `bytes` is above zero.
  virtual absl::StatusOr<void*> Allocate(size_t bytes) = 0;

  // `bytes` is what the block was allocated with.
  virtual void Free(void* block, size_t bytes) = 0;

  virtual int64_t bytes_in_use() const = 0;
  virtual int64_t bytes_limit() const = 0;

 private:
  DeviceMemory* const device_;
};

// The host allocator of code that belongs to no session, such as the command
// line and tests. Its limit is the machine's memory.
Allocator& DefaultAllocator();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_ALLOCATOR_H_
