// Parses messages so that a large tensor is copied only once, from the
// network's buffers into its memory.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_LARGE_TENSORS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_LARGE_TENSORS_H_

#include <optional>
#include <vector>

#include "absl/strings/cord.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Below this, a second copy costs less than taking the message apart.
inline constexpr size_t kLargeTensorBytes = 64 << 10;

// Parses all but one length-delimited field, and returns that one's values.
std::optional<std::vector<absl::Cord>> ParseExcept(
    const absl::Cord& bytes, int field, google::protobuf::MessageLite& message);

// `tensor` gives the message's field of that number. If `value` is set, the
// field lacks its elements. A faulty tensor stays in the message.
bool ParseWithTensor(const absl::Cord& bytes, int field, Allocator& allocator,
                     google::protobuf::MessageLite& message,
                     absl::FunctionRef<tensorflow::TensorProto*()> tensor,
                     Tensor& value);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_LARGE_TENSORS_H_
