#include "runtime/executor/executor.h"

#include <algorithm>
#include <utility>

#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

// Longer ones would overflow the clock, and mean "never" anyway.
constexpr std::chrono::hours kLongestTimeout(24 * 365 * 100);

}  // namespace

absl::StatusOr<std::unique_ptr<const Executor>> Executor::Create(
    StepGraph graph, const ExecutionResources& resources) {
  Bodies bodies;
  Plan::Subplans subplans;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (StepGraph& body : std::exchange(graph.nodes[id].bodies, {})) {
      ASSIGN_OR_RETURN(bodies[id].emplace_back(),
                       Create(std::move(body), resources));
      subplans[id].push_back(bodies[id].back().get());
    }
  }
  ASSIGN_OR_RETURN(auto plan,
                   Plan::Create(std::move(graph), resources.host, subplans));
  return std::unique_ptr<const Executor>(
      new Executor(std::move(bodies), std::move(plan), resources));
}

Executor::Executor(Bodies bodies, std::unique_ptr<const Plan> plan,
                   const ExecutionResources& resources)
    : bodies_(std::move(bodies)),
      plan_(std::move(plan)),
      resources_(resources),
      costs_(*plan_) {}

absl::Span<const std::unique_ptr<const Executor>> Executor::BodiesOf(
    NodeId node) const {
  const auto found = bodies_.find(node);
  if (found == bodies_.end()) return {};
  return found->second;
}

absl::StatusOr<std::vector<Tensor>> Executor::Run(
    const StepRequest& request) const {
  RETURN_IF_ERROR(CheckFeeds(request.feeds));
  StepScope scope{.timeout = request.timeout, .trace = request.trace};
  if (scope.timeout.count() > 0 && scope.timeout < kLongestTimeout)
    scope.deadline = std::chrono::steady_clock::now() + scope.timeout;
  if (Trace* trace = request.trace) {
    *trace = Trace{.threads = std::vector<ThreadTrace>(
                       resources_.inter_op_pool.num_threads() + 1)};
    trace->threads[0].instructions.reserve(plan_->instructions().size());
    trace->threads[0].tensors.reserve(3 * plan_->instructions().size());
    for (const Tensor& feed : request.feeds)
      trace->feeds.push_back(RecordOf(feed));
    trace->unix_offset_nanos =
        std::chrono::nanoseconds(
            std::chrono::system_clock::now().time_since_epoch())
            .count() -
        SteadyNanos();
  }
  return RunStep(
      std::vector<Tensor>(request.feeds.begin(), request.feeds.end()),
      request.cancellation, scope);
}

absl::StatusOr<std::vector<Tensor>> Executor::Call(
    std::vector<Tensor> arguments, const StepResources& resources) const {
  return RunStep(std::move(arguments), &resources.cancellation,
                 static_cast<const RunningStep&>(resources).scope);
}

absl::StatusOr<std::vector<Tensor>> Executor::RunStep(
    std::vector<Tensor> feeds, Cancellation* cancellation,
    const StepScope& scope) const {
  std::shared_ptr<Step> step;
  std::unique_lock lock(mutex_);
  if (!idle_steps_.empty()) {
    step = std::move(idle_steps_.back());
    idle_steps_.pop_back();
  }
  lock.unlock();
  if (step == nullptr)
    step = std::make_shared<Step>(*plan_, costs_, resources_);
  absl::StatusOr<std::vector<Tensor>> fetches =
      step->Run(std::move(feeds), cancellation, scope);
  lock.lock();
  idle_steps_.push_back(std::move(step));
  lock.unlock();

  const StepGraph& graph = plan_->graph();
  for (size_t i = 0; fetches.ok() && !graph.is_frame && i < fetches->size();
       ++i) {
    if ((*fetches)[i].has_value()) continue;
    return absl::InternalError(absl::StrCat(
        "'", graph.nodes[graph.fetches[i].node].name,
        "' has no value, because it is on a branch that was not taken"));
  }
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
