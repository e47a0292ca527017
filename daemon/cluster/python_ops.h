// The ops that call Python. Only the client that made such a node can run it,
// so we know their schemas just well enough to send the node there. Until then
// the op's name has an underscore in front, which keeps it out of the list of
// our ops.

#ifndef STEPSCOPE_DAEMON_CLUSTER_PYTHON_OPS_H_
#define STEPSCOPE_DAEMON_CLUSTER_PYTHON_OPS_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "proto/tensorflow/graph.pb.h"

namespace stepscope {

// Renames the library's Python ops whose device `is_elsewhere` accepts. The
// others stay ops that we lack.
void AdmitPythonOps(
    absl::FunctionRef<bool(std::string_view device)> is_elsewhere,
    tensorflow::GraphDef& library);

// Undoes that for a node that is sent to another task.
std::string_view OpForOtherTask(std::string_view op);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_PYTHON_OPS_H_
