#include "runtime/session/session.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "absl/log/absl_log.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/executor/trace_export.h"
#include "runtime/formats/graph_def.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/passes/pipeline.h"
#include "runtime/session/prepared_step.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

constexpr size_t kMaxCachedPlans = 64;

bool UserForbidsSoftPlacement(const proto::Options& options) {
  return !options.config().allow_soft_placement() &&
         std::ranges::find(options.set_paths(), "allow_soft_placement") !=
             options.set_paths().end();
}

}  // namespace

struct Session::State {
  struct CachedPlan {
    std::shared_ptr<const PreparedStep> step;
    int64_t last_use = 0;
  };

  Settings settings;
  Allocator& allocator;
  std::vector<Device> devices;
  std::unique_ptr<IntraOpPool> intra_op_pool;
  std::unique_ptr<ThreadPool> inter_op_pool;
  Cancellation closed;

  FileAccess files;
  ResourceStore* shared_resources = nullptr;
  ResourceStore own_resources;
  // Stands in for the shared store in a session that shares nothing.
  ResourceStore isolated_resources;
  const KernelHost host{
      shared_resources != nullptr ? *shared_resources : isolated_resources,
      own_resources, files};

  // Plans do not refer to the graph, and nodes are only ever added to it, so
  // extending it leaves them valid.
  std::shared_mutex graph_mutex;
  Graph graph;

  std::mutex plans_mutex;
  std::map<StepSignature, CachedPlan> plans;
  int64_t uses = 0;

  absl::StatusOr<std::unique_ptr<const Executor>> MakePlan(
      const StepSignature& signature, bool fold_variables) {
    std::shared_lock lock(graph_mutex);
    ASSIGN_OR_RETURN(StepGraph step,
                     BuildStepGraph(graph, signature, devices, settings.passes,
                                    {allocator, *intra_op_pool, closed},
                                    fold_variables ? &host : nullptr));
    lock.unlock();
    if (settings.log_placement) {
      for (const StepNode& node : step.nodes) {
        ABSL_LOG(INFO) << node.name << ": (" << node.shown_op
                       << "): " << devices[node.placement.device].name;
      }
    }
    return Executor::Create(std::move(step), {allocator, *intra_op_pool,
                                              *inter_op_pool, closed, &host});
  }

  bool IsCostModelStep(int64_t step) const {
    const int64_t counted = step - settings.cost_model_after;
    return settings.cost_model_period > 0 && counted > 0 &&
           counted % settings.cost_model_period == 0;
  }
};

absl::StatusOr<std::unique_ptr<Session>> Session::Create(
    Graph graph, const proto::Options& options, const SessionHost& host) {
  ASSIGN_OR_RETURN(Settings settings, ResolveSettings(options));
  if (host.place_anywhere_by_default && !UserForbidsSoftPlacement(options)) {
    settings.passes.soft_placement = SoftPlacement::kAnywhere;
  }
  ASSIGN_OR_RETURN(
      auto intra_op_pool,
      IntraOpPool::Create(settings.intra_op_threads, settings.allow_spinning));
  ASSIGN_OR_RETURN(
      auto inter_op_pool,
      ThreadPool::Create("inter-op", settings.inter_op_threads - 1));
  ResourceStore* shared_resources =
      settings.isolate_state ? nullptr : host.shared_resources;
  std::vector<Device> devices =
      MakeCpuDevices(host.task, settings.cpu_devices, *host.allocator);
  return std::unique_ptr<Session>(new Session(std::unique_ptr<State>(
      new State{.settings = std::move(settings),
                .allocator = *host.allocator,
                .devices = std::move(devices),
                .intra_op_pool = std::move(intra_op_pool),
                .inter_op_pool = std::move(inter_op_pool),
                .files = host.files,
                .shared_resources = shared_resources,
                .graph = std::move(graph)})));
}

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}

Session::~Session() = default;

absl::Status Session::Extend(const tensorflow::GraphDef& nodes) {
  const std::unique_lock lock(state_->graph_mutex);
  return ImportGraphDef(nodes, state_->allocator, state_->graph);
}

absl::Span<const Device> Session::devices() const { return state_->devices; }

absl::StatusOr<std::shared_ptr<const PreparedStep>> Session::Prepare(
    const StepSignature& signature) {
  std::map<StepSignature, State::CachedPlan>& plans = state_->plans;
  std::unique_lock lock(state_->plans_mutex);
  auto found = plans.find(signature);
  if (found == plans.end()) {
    // Other steps go on meanwhile. If two plan the same thing, the first one
    // wins.
    lock.unlock();
    ASSIGN_OR_RETURN(auto executor,
                     state_->MakePlan(signature, /*fold_variables=*/true));
    auto step =
        std::make_shared<const PreparedStep>(signature, std::move(executor));
    lock.lock();
    if (plans.size() >= kMaxCachedPlans) {
      plans.erase(std::ranges::min_element(
          plans, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    found =
        plans.try_emplace(signature, State::CachedPlan{std::move(step)}).first;
  }
  found->second.last_use = ++state_->uses;
  return found->second.step;
}

absl::StatusOr<std::vector<Tensor>> Session::Run(const PreparedStep& step,
                                                 absl::Span<const Tensor> feeds,
                                                 const StepOptions& options) {
  const tensorflow::RunOptions& run_options =
      options.run_options != nullptr
          ? *options.run_options
          : tensorflow::RunOptions::default_instance();
  const int64_t timeout_ms = run_options.timeout_in_ms() > 0
                                 ? run_options.timeout_in_ms()
                                 : state_->settings.timeout_ms;
  const bool traced =
      run_options.trace_level() > tensorflow::RunOptions::NO_TRACE;
  const bool wants_costs = state_->IsCostModelStep(step.CountStep()) ||
                           (traced && options.cost_graph_if_traced);

  // A variable that was written once is likely to be written again.
  ASSIGN_OR_RETURN(const std::shared_ptr<const Executor> executor,
                   step.CurrentExecutor([&](const StepSignature& signature) {
                     return state_->MakePlan(signature,
                                             /*fold_variables=*/false);
                   }));
  Trace trace;
  ASSIGN_OR_RETURN(
      std::vector<Tensor> fetches,
      executor->Run({.feeds = feeds,
                     .cancellation = options.cancellation,
                     .timeout = std::chrono::milliseconds(timeout_ms),
                     .trace = traced || wants_costs ? &trace : nullptr}));
  if (traced || wants_costs) {
    const TraceExport exporter(*executor, trace, state_->devices);
    if (options.metadata != nullptr && traced)
      exporter.ToStepStats(*options.metadata->mutable_step_stats());
    if (options.metadata != nullptr && wants_costs)
      exporter.ToCostGraph(*options.metadata->mutable_cost_graph());
    if (options.plan_report != nullptr && traced)
      exporter.ToPlanReport(*options.plan_report);
  }
  return fetches;
}

void Session::Close() {
  state_->closed.Cancel(absl::CancelledError("the session was closed"));
}

}  // namespace stepscope
