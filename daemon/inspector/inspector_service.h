// The Inspector service of proto/stepscope/inspector.proto.

#ifndef STEPSCOPE_DAEMON_INSPECTOR_INSPECTOR_SERVICE_H_
#define STEPSCOPE_DAEMON_INSPECTOR_INSPECTOR_SERVICE_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace stepscope {

struct DaemonState;

// `daemon` must outlive it.
std::unique_ptr<grpc::Service> MakeInspectorService(DaemonState& daemon);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_INSPECTOR_INSPECTOR_SERVICE_H_
