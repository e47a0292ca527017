// The bad_indices_policy attribute of GatherNd and the scatters.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_BAD_INDICES_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_BAD_INDICES_H_

#include "runtime/core/status_macros.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

inline absl::StatusOr<bool> IgnoresBadIndices(const Attrs& attrs) {
  const std::string& policy = attrs.String("bad_indices_policy");
  if (policy.empty() || policy == "DEFAULT" || policy == "ERROR") return false;
  if (policy == "IGNORE") return true;
  return InvalidArgument(
      "bad_indices_policy must be DEFAULT, ERROR or IGNORE, not '", policy,
      "'");
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_BAD_INDICES_H_
