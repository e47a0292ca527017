// Somewhere that a node can be placed.

#ifndef STEPSCOPE_RUNTIME_DEVICES_DEVICE_H_
#define STEPSCOPE_RUNTIME_DEVICES_DEVICE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/allocator.h"

namespace stepscope {

// The task of a daemon that is in no cluster.
inline constexpr std::string_view kLocalTask =
    "/job:localhost/replica:0/task:0";

class Gpu;

struct Device {
  bool is_gpu() const { return type == "GPU"; }

  // In full, such as "/job:localhost/replica:0/task:0/device:CPU:0".
  std::string name;
  // "CPU" or "GPU".
  std::string type;
  // Names the hardware, for the user.
  std::string description;
  Allocator* allocator = nullptr;
  // Null for a CPU.
  std::shared_ptr<Gpu> gpu;
};

// As in TensorFlow, CPU devices are names for one machine: they share its
// memory and the session's threads, so tensors pass between them uncopied.
std::vector<Device> MakeCpuDevices(std::string_view task, int count,
                                   Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_DEVICE_H_
