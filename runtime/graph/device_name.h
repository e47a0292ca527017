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
  // In upper case.
  std::optional<std::string> type;
  std::optional<int> index;

  static absl::StatusOr<DeviceName> Parse(std::string_view text);

  // Whether `device` has every part that this name has.
  bool Matches(const DeviceName& device) const;

  // The parts of both, or nothing if they differ in one.
  std::optional<DeviceName> MergedWith(const DeviceName& other) const;

  std::string ToString() const;

  bool operator==(const DeviceName&) const = default;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_DEVICE_NAME_H_
