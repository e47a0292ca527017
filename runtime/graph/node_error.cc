#include "runtime/graph/node_error.h"

#include "absl/strings/cord.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr std::string_view kNodePayload = "stepscope/node";

}  // namespace

absl::Status NodeError(const absl::Status& status, std::string_view name,
                       std::string_view op) {
  if (status.ok()) return status;
  absl::Status result =
      WithContext(status, absl::StrCat("node '", name, "' (", op, ")"));
  result.SetPayload(kNodePayload, absl::Cord(name));
  return result;
}

std::optional<std::string> FailedNode(const absl::Status& status) {
  const auto payload = status.GetPayload(kNodePayload);
  return payload ? std::optional(std::string(*payload)) : std::nullopt;
}

}  // namespace stepscope
