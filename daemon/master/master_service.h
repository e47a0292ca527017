// TensorFlow's MasterService, which a tf.compat.v1.Session with a grpc://
// target talks to.

#ifndef STEPSCOPE_DAEMON_MASTER_MASTER_SERVICE_H_
#define STEPSCOPE_DAEMON_MASTER_MASTER_SERVICE_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace stepscope {

struct DaemonState;

// `daemon` must outlive it.
std::unique_ptr<grpc::Service> MakeMasterService(DaemonState& daemon);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_MASTER_SERVICE_H_
