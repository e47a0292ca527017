#include "daemon/cluster/remote_graphs.h"

#include "proto/tensorflow/worker.pb.h"

namespace stepscope {

RemoteGraphs::~RemoteGraphs() {
  tensorflow::DeregisterGraphRequest request;
  request.set_session_handle(session_handle);
  request.set_create_worker_session_called(true);
  for (const auto& [task, handle] : graph_handles) {
    request.set_graph_handle(handle);
    peers->Tell(task, "DeregisterGraph", request);
  }
}

}  // namespace stepscope
