// A partial run in this process. The step runs on a thread of its own, where
// its feeds are instructions that wait for the caller.

#ifndef STEPSCOPE_RUNTIME_SESSION_PARTIAL_RUN_H_
#define STEPSCOPE_RUNTIME_SESSION_PARTIAL_RUN_H_

#include <chrono>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/session/step_plan.h"

namespace stepscope {

class Executor;

// The step as its caller declared it. In a cluster, the executor runs only this
// task's part of the step. That part has the same feeds and fetches in the same
// order, but under other names.
struct WholeStep {
  const StepSignature& signature;
  // In a cluster, the indices of the feeds that each fetch needs. This task's
  // part cannot tell, because a feed may reach a fetch through another task.
  absl::Span<const std::vector<int>> needed_feeds;
  // Null outside a cluster.
  Rendezvous* rendezvous = nullptr;
};

// The needed feeds and the rendezvous of `whole` must outlive the result.
// `timeout` applies to each call, and 0 sets no limit.
absl::StatusOr<std::unique_ptr<PartialRun>> StartLocalPartialRun(
    const WholeStep& whole, std::shared_ptr<const Executor> executor,
    std::chrono::milliseconds timeout);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PARTIAL_RUN_H_
