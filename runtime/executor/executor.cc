#include "runtime/executor/executor.h"

#include <algorithm>
#include <utility>

#include "runtime/executor/loop_threads.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Longer ones would overflow the clock, and mean "never" anyway.
constexpr std::chrono::hours kLongestTimeout(24 * 365 * 100);

class DetachedPlan final : public Subplan {
 public:
  explicit DetachedPlan(std::shared_ptr<const Executor> executor)
      : executor_(std::move(executor)) {}

  absl::StatusOr<std::vector<Tensor>> Call(
      std::vector<Tensor> arguments,
      const StepResources& resources) const override {
    RETURN_IF_ERROR(executor_->CheckFeeds(arguments));
    const StepScope scope = ScopeWithin(resources.scope);
    return executor_->Call(std::move(arguments), WithScope(resources, scope));
  }

  absl::Status Open(
      const StepResources& resources,
      absl::FunctionRef<absl::Status(LoopBody&)> loop) const override {
    const StepScope scope = ScopeWithin(resources.scope);
    return executor_->Open(WithScope(resources, scope), loop);
  }

  std::shared_ptr<const Subplan> Detach() const override {
    return executor_->Detach();
  }

 private:
  // Only the calling step's deadline carries over. A call from a background
  // thread belongs to no step.
  static StepScope ScopeWithin(const StepScope* outer) {
    static ThreadPool* const kNoThreads =
        ThreadPool::Create("dataset", 0)->release();
    if (outer == nullptr) return {.inter_op_pool = kNoThreads};
    return {.deadline = outer->deadline,
            .timeout = outer->timeout,
            .inter_op_pool = kNoThreads};
  }

  const std::shared_ptr<const Executor> executor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Executor>> Executor::Create(
    StepGraph graph, const ExecutionResources& resources,
    const LoweringTarget& target, bool is_body) {
  Bodies bodies;
  Plan::Subplans subplans;
  for (NodeId id = 0; id < graph.size(); ++id) {
    // To the passes it is a loop like any other.
    if (StepNode& node = graph.nodes[id];
        node.Has(op_traits::kFrame) && node.attrs.Find("shared_as") != nullptr)
      node.op = FindOp("_SharedFrame");
    for (StepGraph& body : std::exchange(graph.nodes[id].bodies, {})) {
      ASSIGN_OR_RETURN(
          bodies[id].emplace_back(),
          Create(std::move(body), resources, target, /*is_body=*/true));
      subplans[id].push_back(bodies[id].back().get());
    }
  }
  ASSIGN_OR_RETURN(auto plan, Plan::Create(std::move(graph), resources.host,
                                           subplans, target, is_body));
  return std::unique_ptr<const Executor>(
      new Executor(std::move(bodies), std::move(plan), resources));
}

Executor::Executor(Bodies bodies, std::unique_ptr<const Plan> plan,
                   const ExecutionResources& resources)
    : bodies_(std::move(bodies)),
      plan_(std::move(plan)),
      resources_(resources),
      costs_(*plan_) {}

absl::Span<const std::shared_ptr<const Executor>> Executor::BodiesOf(
    NodeId node) const {
  const auto found = bodies_.find(node);
  if (found == bodies_.end()) return {};
  return found->second;
}

absl::StatusOr<std::vector<Tensor>> Executor::Run(
    const StepRequest& request) const {
  RETURN_IF_ERROR(CheckFeeds(request.feeds));
  for (const Tensor& feed : request.feeds) RETURN_IF_ERROR(feed.CountText());
  StepScope scope = request.scope;
  if (scope.inter_op_pool == nullptr)
    scope.inter_op_pool = &resources_.inter_op_pool;
  scope.deadline = DeadlineAfter(scope.timeout);
  std::optional<LoopThreads> loop_threads;
  if (TraceBuffers* trace = scope.trace) {
    scope.loop_threads = &loop_threads.emplace();
    trace->Begin(scope.inter_op_pool->num_threads() + 1, request.feeds);
  }
  std::vector<Tensor> fetches(plan_->graph().fetches.size());
  RETURN_IF_ERROR(WithStep(request.cancellation, scope,
                           /*iterator_state=*/nullptr, [&](LoopBody& step) {
                             return step.Evaluate(request.feeds,
                                                  absl::MakeSpan(fetches));
                           }));
  if (loop_threads) loop_threads->MoveTo(*scope.trace);
  return fetches;
}

absl::StatusOr<std::vector<Tensor>> Executor::Call(
    std::vector<Tensor> arguments, const StepResources& resources) const {
  std::vector<Tensor> results(plan_->graph().fetches.size());
  RETURN_IF_ERROR(Open(resources, [&](LoopBody& step) {
    return step.Iterate(absl::MakeSpan(arguments), absl::MakeSpan(results));
  }));
  return results;
}

absl::Status Executor::Open(
    const StepResources& resources,
    absl::FunctionRef<absl::Status(LoopBody&)> loop) const {
  return WithStep(&resources.cancellation, *resources.scope,
                  resources.iterator_state, loop);
}

std::shared_ptr<const Subplan> Executor::Detach() const {
  return std::make_shared<DetachedPlan>(shared_from_this());
}

Subplan::Effects Executor::effects() const {
  Effects effects = {.may_wait = plan_->has_async_kernels()};
  for (NodeId id = 0; id < plan_->graph().size(); ++id) {
    const StepNode& node = plan_->graph().nodes[id];
    for (const auto& body : BodiesOf(id)) effects.Add(body->effects());
    // These ops are stateful only so that they are never folded.
    const bool is_harmless = node.Has(
        op_traits::kDataset | op_traits::kReadsFile | op_traits::kConditional |
        op_traits::kWhile | op_traits::kFrame);
    effects.uses_state |=
        node.op != nullptr && node.op->stateful && !is_harmless;
  }
  return effects;
}

absl::Status Executor::WithStep(
    Cancellation* cancellation, const StepScope& scope,
    ResourceStore* iterator_state,
    absl::FunctionRef<absl::Status(LoopBody&)> use) const {
  std::shared_ptr<Step> step;
  std::unique_lock lock(mutex_);
  if (auto& idle = idle_steps_[scope.inter_op_pool]; !idle.empty()) {
    step = std::move(idle.back());
    idle.pop_back();
  }
  lock.unlock();
  if (step == nullptr) {
    step = std::make_shared<Step>(
        *plan_, costs_,
        ExecutionResources{resources_.allocator, resources_.intra_op_pool,
                           *scope.inter_op_pool, resources_.session_closed,
                           resources_.host});
  }
  const absl::Status status =
      step->Open(cancellation, scope, iterator_state, use);
  lock.lock();
  idle_steps_[scope.inter_op_pool].push_back(std::move(step));
  return status;
}

absl::Status Executor::CheckFeeds(absl::Span<const Tensor> feeds) const {
  const StepGraph& graph = plan_->graph();
  if (feeds.size() != (graph.awaits_feeds ? 0 : graph.feeds.size())) {
    return InvalidArgument("the step has ", graph.feeds.size(),
                           " feeds, but was given ", feeds.size());
  }
  for (int i = 0; i < std::ssize(feeds); ++i)
    RETURN_IF_ERROR(CheckFeed(i, feeds[i]));
  return absl::OkStatus();
}

absl::Status Executor::CheckFeed(int index, const Tensor& feed) const {
  const StepNode& node = plan_->graph().nodes[plan_->graph().feeds[index]];
  const auto& [dtype, shape] = node.outputs[0];
  // The dtype is open only if nothing reads the feed.
  const bool dtype_fits = dtype == feed.dtype() || dtype == DType::kInvalid;
  const bool shape_fits =
      !shape.has_rank() ||
      std::ranges::equal(shape.dims(), feed.shape().dims(), DimsAgree);
  if (dtype_fits && shape_fits) return absl::OkStatus();
  return NodeError(InvalidArgument("it takes ", dtype, shape, ", but was fed ",
                                   feed.Describe()),
                   node.name, "input");
}

std::optional<std::chrono::steady_clock::time_point> DeadlineAfter(
    std::chrono::milliseconds timeout) {
  if (timeout.count() <= 0 || timeout >= kLongestTimeout) return std::nullopt;
  return std::chrono::steady_clock::now() + timeout;
}

}  // namespace stepscope
