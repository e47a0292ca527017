// Errors that one node is to blame for.

#ifndef STEPSCOPE_RUNTIME_GRAPH_NODE_ERROR_H_
#define STEPSCOPE_RUNTIME_GRAPH_NODE_ERROR_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace stepscope {

// The same error, as "node 'NAME' (OP): MESSAGE". OK stays OK.
absl::Status NodeError(const absl::Status& status, std::string_view name,
                       std::string_view op);

// The name that NodeError was given, if `status` came from it.
std::optional<std::string> FailedNode(const absl::Status& status);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_NODE_ERROR_H_
