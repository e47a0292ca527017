#include "runtime/devices/device.h"

#include "absl/strings/str_cat.h"
#include "runtime/core/machine.h"

namespace stepscope {

std::vector<Device> MakeCpuDevices(std::string_view task, int count,
                                   Allocator& allocator) {
  const int cores = UsableCores();
  const std::string description = absl::StrCat(CpuModelName(), ", ", cores,
                                               cores == 1 ? " core" : " cores");
  std::vector<Device> devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) {
    devices.push_back({absl::StrCat(task, "/device:CPU:", index), "CPU",
                       description, &allocator});
  }
  return devices;
}

}  // namespace stepscope
