// Feeds and fetches as MasterService's requests and responses carry them.

#ifndef STEPSCOPE_DAEMON_MASTER_TENSOR_MESSAGES_H_
#define STEPSCOPE_DAEMON_MASTER_TENSOR_MESSAGES_H_

#include <vector>

#include "daemon/master/step_request.h"
#include "proto/tensorflow/master.pb.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

// `Message` is a PartialRunSetupRequest or CallableOptions.
template <typename Message>
StepSignature SignatureOf(const Message& message) {
  return {{message.feed().begin(), message.feed().end()},
          {message.fetch().begin(), message.fetch().end()},
          {message.target().begin(), message.target().end()}};
}
StepSignature SignatureOf(const tensorflow::RunStepRequest& request);

// `names` are the callable's feeds.
absl::StatusOr<std::vector<Tensor>> ReadFeeds(const ParsedStepRequest& request,
                                              Allocator& allocator);
absl::StatusOr<std::vector<Tensor>> ReadFeeds(
    const ParsedCallableRequest& request, absl::Span<const std::string> names,
    Allocator& allocator);

absl::Status WriteFetches(const tensorflow::RunStepRequest& request,
                          absl::Span<const Tensor> fetched,
                          tensorflow::RunStepResponse& response);
absl::Status WriteFetches(absl::Span<const Tensor> fetched,
                          tensorflow::RunCallableResponse& response);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_TENSOR_MESSAGES_H_
