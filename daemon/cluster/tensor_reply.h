// The reply to RecvTensor. A large tensor is not copied into it, and is copied
// once out of it.

#ifndef STEPSCOPE_DAEMON_CLUSTER_TENSOR_REPLY_H_
#define STEPSCOPE_DAEMON_CLUSTER_TENSOR_REPLY_H_

#include <grpcpp/support/byte_buffer.h>

#include "daemon/cluster/task.h"

namespace stepscope {

// `tensor` belongs to `device`. It holds nothing if it is dead.
absl::StatusOr<grpc::ByteBuffer> WriteTensorReply(const Tensor& tensor,
                                                  std::string_view device,
                                                  Task& task);

absl::StatusOr<Tensor> ReadTensorReply(const absl::Cord& bytes, Task& task);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_TENSOR_REPLY_H_
