// Parses a RunStepRequest or a RunCallableRequest so that its large feeds are
// copied only once, from the network's buffers into their tensors.

#ifndef STEPSCOPE_DAEMON_MASTER_STEP_REQUEST_H_
#define STEPSCOPE_DAEMON_MASTER_STEP_REQUEST_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/cord.h"
#include "daemon/transport/large_tensors.h"
#include "proto/tensorflow/master.pb.h"
#include "runtime/core/tensor.h"

namespace stepscope {

template <typename Message>
struct ParsedRequest {
  Message message;
  // Either empty, or a tensor for each feed. If a tensor has a value, the
  // message's feed has lost its elements.
  std::vector<Tensor> feeds;
};
using ParsedStepRequest = ParsedRequest<tensorflow::RunStepRequest>;
using ParsedCallableRequest = ParsedRequest<tensorflow::RunCallableRequest>;

// Says where to put so many bytes of feeds for the session with this handle.
using FeedMemory = absl::FunctionRef<TensorMemory(
    std::string_view session_handle, int64_t bytes)>;

// These return nothing if the bytes are not such a message. A faulty feed stays
// in the message.
std::optional<ParsedStepRequest> ParseStepRequest(absl::Cord bytes,
                                                  FeedMemory feed_memory);
std::optional<ParsedCallableRequest> ParseCallableRequest(
    absl::Cord bytes, FeedMemory feed_memory);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_STEP_REQUEST_H_
