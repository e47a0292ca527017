// A stock TensorFlow server as an engine, which the daemon drives through
// MasterService as any client would.

#ifndef STEPSCOPE_DAEMON_INSPECTOR_SERVER_ENGINE_H_
#define STEPSCOPE_DAEMON_INSPECTOR_SERVER_ENGINE_H_

#include <memory>
#include <string>

#include "runtime/runner/engine.h"

namespace stepscope {

// `target` is "grpc://HOST:PORT". Unless the user said otherwise, the server's
// sessions place softly and keep their variables to themselves. Cancelling ends
// the call in flight.
std::shared_ptr<const EngineFactory> ServerEngineFactory(std::string target);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_INSPECTOR_SERVER_ENGINE_H_
