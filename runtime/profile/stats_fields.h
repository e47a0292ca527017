// The fields of step stats whose spelling depends on who wrote them.

#ifndef STEPSCOPE_RUNTIME_PROFILE_STATS_FIELDS_H_
#define STEPSCOPE_RUNTIME_PROFILE_STATS_FIELDS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "proto/tensorflow/step_stats.pb.h"

namespace stepscope {

// Keeps sums of the times in a damaged trace from overflowing.
inline constexpr int64_t kLatestNanos = int64_t{1} << 62;
inline constexpr int64_t kLongestNanos = int64_t{1} << 42;

// Older versions of TensorFlow record only microseconds.
inline int64_t ChooseNanos(int64_t nanos, int64_t micros, int64_t most) {
  return nanos > 0 ? std::min(nanos, most)
                   : std::clamp<int64_t>(micros, 0, most / 1000) * 1000;
}
inline int64_t StartNanos(const tensorflow::NodeExecStats& stats) {
  return ChooseNanos(stats.all_start_nanos(), stats.all_start_micros(),
                     kLatestNanos);
}
inline int64_t DurationNanos(const tensorflow::NodeExecStats& stats) {
  return ChooseNanos(stats.all_end_rel_nanos(), stats.all_end_rel_micros(),
                     kLongestNanos);
}

// A GPU's streams are listed as devices of their own, whose node names are
// "NODE:OP": "/device:GPU:0/stream:14", "/gpu:0/stream:all", "/gpu:0/memcpy".
struct ListedDevice {
  explicit ListedDevice(std::string_view name) {
    const size_t slash = std::min(name.find("/stream:"), name.find("/memcpy"));
    device = name.substr(0, slash);
    if (slash != std::string_view::npos) stream = name.substr(slash + 1);
  }

  // Whether it only repeats what the numbered streams have.
  bool is_summary() const {
    return stream == "stream:all" || stream.starts_with("memcpy");
  }

  std::string_view device;
  std::string_view stream;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_STATS_FIELDS_H_
