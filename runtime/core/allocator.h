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

// The memory of a GPU, which the host must not read or write. Work on that
// memory runs in the order in which it was queued.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  // Copies between two tensors of the same size. Either the target is on this
  // device, or the source is on this device and the target is on the host. The
  // call waits for the copy if either tensor is on the host.
  virtual absl::Status Copy(const Tensor& source, Tensor& target,
                            const DeviceObserver* observer) = 0;
};

// Thread-safe. An allocator must outlive the blocks that it hands out.
class Allocator {
 public:
  explicit Allocator(DeviceMemory* device = nullptr) : device_(device) {}
  virtual ~Allocator() = default;

  // Returns null if this allocator's blocks are in main memory.
  DeviceMemory* device() const { return device_; }

  // Returns the name that traces show for this allocator, such as "cpu".
  virtual std::string_view name() const = 0;

  // Fails with RESOURCE_EXHAUSTED if there is no room. `bytes` must be above
  // zero.
  virtual absl::StatusOr<void*> Allocate(size_t bytes) = 0;

  // `bytes` must be the size that the block was allocated with.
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
