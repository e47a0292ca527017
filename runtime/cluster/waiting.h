// How a step waits for a tensor that someone else makes.

#ifndef STEPSCOPE_RUNTIME_CLUSTER_WAITING_H_
#define STEPSCOPE_RUNTIME_CLUSTER_WAITING_H_

#include <functional>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Called exactly once, from any thread, with no lock held. A dead tensor holds
// nothing.
using Received = std::function<void(absl::StatusOr<Tensor>)>;

// Calling this makes a wait end soon, if it has not ended yet. It is null if
// the wait ended at once.
using Abandon = std::function<void(const absl::Status& reason)>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CLUSTER_WAITING_H_
