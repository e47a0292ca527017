#include "runtime/executor/executor.h"

#include <algorithm>
#include <utility>

#include "runtime/graph/node_error.h"

namespace stepscope {

Executor::Executor(std::unique_ptr<const Plan> plan,
                   const ExecutionResources& resources)
    : plan_(std::move(plan)), resources_(resources), costs_(*plan_) {}

absl::StatusOr<std::vector<Tensor>> Executor::Run(
    const StepRequest& request) const {
  RETURN_IF_ERROR(CheckFeeds(request.feeds));
  std::shared_ptr<Step> step;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_steps_.empty()) {
      step = std::move(idle_steps_.back());
      idle_steps_.pop_back();
    }
  }
  if (step == nullptr)
    step = std::make_shared<Step>(*plan_, costs_, resources_);
  absl::StatusOr<std::vector<Tensor>> fetches = step->Run(request);
  const std::lock_guard lock(mutex_);
  idle_steps_.push_back(std::move(step));
  return fetches;
}

absl::Status Executor::CheckFeeds(absl::Span<const Tensor> feeds) const {
  const StepGraph& graph = plan_->graph();
  if (feeds.size() != graph.feeds.size()) {
    return InvalidArgument("the step has ", graph.feeds.size(),
                           " feeds, but was given ", feeds.size());
  }
  for (size_t i = 0; i < feeds.size(); ++i) {
    const StepNode& node = graph.nodes[graph.feeds[i]];
    const auto& [dtype, shape] = node.outputs[0];
    // The dtype is open only if nothing reads the feed.
    const bool dtype_fits =
        dtype == feeds[i].dtype() || dtype == DType::kInvalid;
    const bool shape_fits =
        !shape.has_rank() ||
        std::ranges::equal(shape.dims(), feeds[i].shape().dims(), DimsAgree);
    if (!dtype_fits || !shape_fits) {
      return NodeError(InvalidArgument("it takes ", dtype, shape,
                                       ", but was fed ", feeds[i].Describe()),
                       node.name, "input");
    }
  }
  return absl::OkStatus();
}

}  // namespace stepscope
