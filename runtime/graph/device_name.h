// TensorFlow's device names, whole ("/job:a/replica:0/task:0/device:CPU:1") or
// in part ("/gpu:0", "/job:worker").

#ifndef STEPSCOPE_RUNTIME_GRAPH_DEVICE_NAME_H_
#define STEPSCOPE_RUNTIME_GRAPH_DEVICE_NAME_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace stepscope {

// A part that is absent matches anything.
struct DeviceName {
  std::optional<std::string> job;
  std::optional<int> replica;
  std::optional<int> task;
  // The device type in upper case, such as "GPU".
  std::optional<std::string> type;
  std::optional<int> index;

  static absl::StatusOr<DeviceName> Parse(std::string_view text);

  // Whether `device` has every part that this name has.
  bool Matches(const DeviceName& device) const;

  // Combines the parts of both names, or returns nothing if they disagree on a
  // part. For example, "/job:a" and "/gpu:0" give "/job:a/device:GPU:0".
  std::optional<DeviceName> MergedWith(const DeviceName& other) const;

  std::string ToString() const;

  bool operator==(const DeviceName&) const = default;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_DEVICE_NAME_H_
