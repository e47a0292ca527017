// From this tag, TensorFlow's Python client finds an error's `op` and the code
// that made it.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_NODE_TAG_H_
#define STEPSCOPE_DAEMON_TRANSPORT_NODE_TAG_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "runtime/graph/node_error.h"

namespace stepscope {

inline absl::Status TagNode(const absl::Status& status) {
  if (status.ok()) return status;
  const std::optional<std::string> node = FailedNode(status);
  if (!node) return status;
  return {status.code(),
          absl::StrCat(status.message(), "\n\t [[{{node ", *node, "}}]]")};
}

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_NODE_TAG_H_
