// Parses messages so that a large tensor is copied only once, from the
// network's buffers into its memory. Each buffer is freed once it is copied,
// unless the caller holds another share of it.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_LARGE_TENSORS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_LARGE_TENSORS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Below this, a second copy costs less than taking the message apart.
inline constexpr size_t kLargeTensorBytes = 64 << 10;

// Where the elements of a large tensor go.
struct TensorMemory {
  // NOLINTNEXTLINE(google-explicit-constructor): most callers have only one.
  TensorMemory(Allocator& ordinary, Allocator* pinned = nullptr)
      : ordinary(ordinary), pinned(pinned) {}

  Allocator& ordinary;
  // If this is set, it gets the plain tensors that it has room for.
  Allocator* pinned;
};

// Empties `content` into a tensor of the proto's dtype and shape. If the bytes
// are not just the elements of such a tensor, or there is no room, they stay
// and the result holds nothing.
Tensor MoveIntoTensor(const tensorflow::TensorProto& proto, absl::Cord& content,
                      TensorMemory memory);

// Parses every field except the length-delimited `field`, and returns the
// values of that field unparsed.
std::optional<std::vector<absl::Cord>> ParseExcept(
    const absl::Cord& bytes, int field, google::protobuf::MessageLite& message);

// `tensor` gives the message's field of that number. If `value` is set, the
// field lacks its elements. A faulty tensor stays in the message.
bool ParseWithTensor(absl::Cord bytes, int field, TensorMemory memory,
                     google::protobuf::MessageLite& message,
                     absl::FunctionRef<tensorflow::TensorProto*()> tensor,
                     Tensor& value);

// The same for a tensor by itself, of less than 2 GiB.
bool ParseTensor(absl::Cord bytes, TensorMemory memory,
                 tensorflow::TensorProto& proto, Tensor& value);

// Appends the start of a field whose `length` bytes are to follow.
void OpenField(int field, size_t length, std::string& bytes);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_LARGE_TENSORS_H_
