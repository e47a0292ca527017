// Says what held the memory when a step ran out of it.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_LIVE_TENSORS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_LIVE_TENSORS_H_

#include "runtime/executor/plan/plan.h"

namespace stepscope {

// Adds the largest tensors in `slots`, and their nodes, to the error's message.
absl::Status WithLiveTensors(const absl::Status& error, const Plan& plan,
                             absl::Span<const Slot> slots);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_LIVE_TENSORS_H_
