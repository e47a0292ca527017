// Statuses to and from gRPC, whose codes have the same numbers as Abseil's.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_GRPC_STATUS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_GRPC_STATUS_H_

#include <grpcpp/support/status.h>

#include "absl/status/status.h"
#include "daemon/transport/wire_message.h"

namespace stepscope {

inline grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()),
          ToWireMessage(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_GRPC_STATUS_H_
