// How devices are spelled, and in which order their lanes are shown.

#ifndef STEPSCOPE_RUNTIME_TRACE_DEVICE_LABEL_H_
#define STEPSCOPE_RUNTIME_TRACE_DEVICE_LABEL_H_

#include <string>
#include <string_view>
#include <tuple>

namespace stepscope {

// "CPU:0" for "/job:localhost/replica:0/task:0/device:CPU:0". A device of any
// other task keeps its full name.
std::string DeviceLabel(std::string_view device);

// A sort key that puts a device's threads before its streams, and "stream:7"
// before "stream:14".
inline std::tuple<std::string, size_t, std::string_view> LaneOrder(
    std::string_view device, std::string_view stream) {
  return {DeviceLabel(device), stream.size(), stream};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_DEVICE_LABEL_H_
