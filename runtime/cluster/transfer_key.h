// The name under which a tensor passes from one device to another. It agrees
// with TensorFlow's, so that either end may be a stock server.

#ifndef STEPSCOPE_RUNTIME_CLUSTER_TRANSFER_KEY_H_
#define STEPSCOPE_RUNTIME_CLUSTER_TRANSFER_KEY_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// Which run of which old-style loop, and which of its iterations.
struct LoopPosition {
  // 0 outside loops.
  uint64_t frame = 0;
  int64_t iteration = 0;

  // The frame of the loop that starts here.
  uint64_t FrameOf(std::string_view frame_name) const;
};

struct TransferKey {
  // The full names of both devices, and the incarnation of the source.
  std::string source;
  uint64_t incarnation = 0;
  std::string destination;
  std::string tensor_name;
  LoopPosition position;

  // Reads the key from the attributes of a _Send or a _Recv that agrees with
  // its schema.
  static TransferKey OfNode(const Attrs& attrs);
  static absl::StatusOr<TransferKey> Parse(std::string_view text);

  // "SOURCE;INCARNATION;DESTINATION;NAME;FRAME:ITERATION".
  std::string ToString() const;
};

// Returns the task's part of a device's name, such as
// "/job:a/replica:0/task:0".
inline std::string_view TaskOf(std::string_view device) {
  return device.substr(0, device.find("/device:"));
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CLUSTER_TRANSFER_KEY_H_
