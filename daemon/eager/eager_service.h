// TensorFlow's EagerService, which a program reaches after
// tf.config.experimental_connect_to_host.

#ifndef STEPSCOPE_DAEMON_EAGER_EAGER_SERVICE_H_
#define STEPSCOPE_DAEMON_EAGER_EAGER_SERVICE_H_

#include <memory>

#include "daemon/state/daemon_state.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace stepscope {

// `daemon` must outlive it.
std::unique_ptr<grpc::Service> MakeEagerService(DaemonState& daemon);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_EAGER_SERVICE_H_
