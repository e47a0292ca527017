// What the daemon adds to gRPC in order to stop. gRPC's own shutdown answers a
// call that has just arrived with CANCELLED, from which no client recovers.

#ifndef STEPSCOPE_DAEMON_PROCESS_STOP_HOOKS_H_
#define STEPSCOPE_DAEMON_PROCESS_STOP_HOOKS_H_

#include <grpcpp/support/server_interceptor.h>

#include <memory>

#include "absl/time/time.h"

namespace stepscope {

struct DaemonState;

// Gives each call that arrives while the daemon stops its StoppedError, on any
// service. `daemon` must outlive the result.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>
MakeLateCallRefuser(const DaemonState& daemon);

// Call it before a server is built.
void CountCallsInFlight();

// Waits until each synchronous call has been answered, or `patience` is over.
void WaitForCallsInFlight(absl::Duration patience);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_STOP_HOOKS_H_
