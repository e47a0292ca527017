// The services that a task of a cluster gives its master and its peers.

#ifndef STEPSCOPE_DAEMON_WORKER_WORKER_SERVICE_H_
#define STEPSCOPE_DAEMON_WORKER_WORKER_SERVICE_H_

#include <memory>

#include "daemon/state/daemon_state.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace stepscope {

// `daemon` must outlive them.
std::unique_ptr<grpc::Service> MakeWorkerService(DaemonState& daemon);
std::unique_ptr<grpc::Service> MakeCollectivesService(DaemonState& daemon);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_WORKER_WORKER_SERVICE_H_
