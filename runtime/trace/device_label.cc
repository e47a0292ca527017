#include "runtime/trace/device_label.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace stepscope {

std::string DeviceLabel(std::string_view device) {
  if (device.starts_with("/job:localhost/replica:0/task:0/"))
    absl::ConsumePrefix(&device, "/job:localhost/replica:0/task:0");
  absl::ConsumePrefix(&device, "/device:");
  // The spelling of TensorFlow up to 1.3.
  if (device.starts_with("/cpu:") || device.starts_with("/gpu:"))
    return absl::AsciiStrToUpper(device.substr(1));
  return std::string(device);
}

}  // namespace stepscope
