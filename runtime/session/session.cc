#include "runtime/session/session.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/absl_log.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/cluster/rendezvous.h"
#include "runtime/core/denormal_mode.h"
#include "runtime/core/host_allocator.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/gpu_trace.h"
#include "runtime/executor/executor.h"
#include "runtime/executor/regions/form_regions.h"
#include "runtime/executor/regions/region_kernel.h"
#include "runtime/executor/tracing/partition_graphs.h"
#include "runtime/executor/tracing/plan_report.h"
#include "runtime/executor/tracing/spare_buffers.h"
#include "runtime/executor/tracing/trace_writer.h"
#include "runtime/formats/graph_def.h"
#include "runtime/ops/background_work.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/stage_log.h"
#include "runtime/passes/build/partial_step.h"
#include "runtime/passes/pipeline.h"
#include "runtime/passes/place/partition.h"
#include "runtime/passes/place/place.h"
#include "runtime/passes/place/place_by_costs.h"
#include "runtime/passes/simplify/share_constants.h"
#include "runtime/session/choosing_plan.h"
#include "runtime/session/gpu_report.h"
#include "runtime/session/open_gpus.h"
#include "runtime/session/partial_run.h"
#include "runtime/session/plan_cache.h"
#include "runtime/session/resident_tensors.h"
#include "runtime/session/settings.h"
#include "runtime/session/variable_moves.h"
#include "runtime/session/watch_recorder.h"
#include "runtime/trace/export/run_metadata_export.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

using tensorflow::RunOptions;

// An eager operation is a guest of a few nodes, and is not worth compiling.
constexpr int kLeastCompiledOfGuest = 8;

// What kind of plan a step's graph is for.
struct PlanKind {
  bool is_partial = false;
  bool is_guest = false;
  // Whether the plan is made for feed shapes that have repeated.
  bool is_special = false;
  // See PlanPlacing.
  std::optional<std::vector<int>> feed_devices;
};

bool NeedsRendezvous(const StepGraph& step) {
  return std::ranges::any_of(step.nodes, [](const StepNode& node) {
    return node.Has(op_traits::kTransfer | op_traits::kCollective) ||
           std::ranges::any_of(node.bodies, NeedsRendezvous);
  });
}

}  // namespace

struct Session::State {
  Settings settings;
  Allocator& allocator;
  std::vector<Device> devices;
  LoweringTarget target;
  std::unique_ptr<IntraOpPool> intra_op_pool;
  InterOpPools inter_op_pools;
  Cancellation closed;

  FileAccess files;
  std::shared_ptr<DeadlockDetector> deadlocks;
  bool restarts_iterators = false;
  ResourceStore* shared_resources = nullptr;
  ResourceStore own_resources;
  // Stands in for the shared store in a session that shares nothing.
  ResourceStore isolated_resources;
  const KernelHost host{
      shared_resources != nullptr ? *shared_resources : isolated_resources,
      own_resources,
      files,
      deadlocks,
      std::make_shared<BackgroundWork>(allocator, *intra_op_pool, closed),
      std::make_shared<StageLog>(),
      devices[0].name,
      restarts_iterators};

  ResourceHomes homes{PlacesByCost(settings)};
  GpuVariableUses gpu_variable_uses;
  UnfinishedGpus unfinished_gpus;
  CollectiveTable collectives{allocator};
  SpareBuffers trace_buffers;

  // Plans do not refer to the graph, and nodes are only ever added to it, so
  // extending it leaves them valid.
  std::shared_mutex graph_mutex;
  Graph graph;

  PlanCache<StepSignature, StepPlan> plans{kMaxCachedPlans};
  const MemoryPressureHandler handler{
      allocator, [this] { return plans.DropAnIdlePlan(); }};

  // `feeds`, if there are any, stand for all feeds when nodes are placed by
  // cost. The verdicts are left in `placing`, unless it brought some.
  absl::StatusOr<PlanVariant> MakePlan(
      const Graph* guest, const StepSignature& signature, PlanPlacing& placing,
      absl::Span<const Tensor> feeds, VariableUse variable_use,
      absl::Span<const Shape> feed_shapes = {}) {
    const int skipped_gpus = CountSkippedGpus(devices);
    PassOptions passes = settings.passes;
    // Whoever placed a guest did not know which ops have GPU kernels here.
    if (guest != nullptr && passes.soft_placement == SoftPlacement::kOff)
      passes.soft_placement = SoftPlacement::kWithinTask;
    const StepResources resources = {allocator, *intra_op_pool, closed};
    const auto place_by_cost = [&](StepGraph& step) {
      const bool may_compile =
          !signature.is_partial &&
          (guest == nullptr || step.size() > kLeastCompiledOfGuest);
      placing.Apply({settings, devices, resources, feeds, may_compile}, step);
    };
    std::shared_lock lock(graph_mutex);
    ASSIGN_OR_RETURN(
        StepGraph step,
        BuildStepGraph(guest != nullptr ? *guest : graph, signature, devices,
                       passes, resources,
                       {&host, guest != nullptr ? nullptr : &homes, feed_shapes,
                        guest != nullptr, place_by_cost, variable_use}));
    lock.unlock();
    ShareConstants(*target.shared_weights, step);
    std::shared_ptr<VariableMoves> variable_moves =
        placing.verdicts != nullptr && guest == nullptr
            ? VariableMoves::Of(step, devices, host, resources,
                                gpu_variable_uses)
            : nullptr;
    absl::StatusOr<PlanVariant> planned =
        Finish(std::move(step), {signature.is_partial, guest != nullptr,
                                 !feed_shapes.empty(), placing.feed_devices});
    if (!planned.ok() && CountSkippedGpus(devices) > skipped_gpus)
      return MakePlan(guest, signature, placing, feeds, variable_use,
                      feed_shapes);
    RETURN_IF_ERROR(planned.status());
    planned->variable_moves = std::move(variable_moves);
    return planned;
  }

  absl::StatusOr<PlanVariant> Finish(StepGraph step, const PlanKind& kind) {
    if (settings.log_placement) LogPlacement(step);
    PlanVariant planned = {.needs_rendezvous = NeedsRendezvous(step)};
    if (settings.placement_period > 0)
      planned.whole = std::make_shared<const StepGraph>(step);
    if (kind.feed_devices) {
      PartitionResident(devices, *kind.feed_devices, step);
    } else {
      Partition(devices, step);
    }
    RETURN_IF_ERROR(OpenGpusOf(step, devices));
    planned.gpus = GpusOf(step, devices);
    LoweringTarget own_target = target;
    if (!planned.gpus.empty()) {
      planned.regions = MakeRegions(kind, planned.needs_rendezvous, step);
      own_target.make_region =
          std::bind_front(MakeRegionKernel, planned.regions);
    }
    if (kind.is_partial) MakePartial(step);
    ASSIGN_OR_RETURN(
        planned.executor,
        Executor::Create(std::move(step),
                         {allocator, *intra_op_pool, **inter_op_pools.Choose(0),
                          closed, &host},
                         own_target));
    return planned;
  }

  std::shared_ptr<PlanRegions> MakeRegions(const PlanKind& kind,
                                           bool needs_rendezvous,
                                           StepGraph& step) const {
    auto regions = std::make_shared<PlanRegions>();
    regions->replays = settings.gpus.replays;
    regions->splits_float32 = settings.gpus.splits_float32;
    if (kind.is_special) regions->steps_before_compiling = 1;
    const std::string_view why_not =
        !settings.gpus.compiles     ? "disable_gpu_compiler is set"
        : target.audit              ? "each is compared with the CPU"
        : !step.watch_sites.empty() ? "tensors are watched"
        : kind.is_partial           ? "the step is a partial run"
        : needs_rendezvous ? "the step waits for other tasks or devices"
                           : "";
    if (!why_not.empty()) {
      regions->notes = {absl::StrCat(
          "The GPU's nodes are not compiled, because ", why_not, ".")};
      return regions;
    }
    regions->notes =
        FormRegions(devices, kind.is_guest ? kLeastCompiledOfGuest : 1, step);
    return regions;
  }

  // Returns once the GPUs have done their part too.
  static absl::StatusOr<std::vector<Tensor>> RunToEnd(
      const PlanVariant& planned, const StepRequest& request) {
    ASSIGN_OR_RETURN(std::vector<Tensor> fetches,
                     planned.executor->Run(request));
    GpuStepLog* log = request.scope.gpu_log;
    if (planned.gpus.size() == 1 && log->is_finished()) return fetches;
    for (const std::shared_ptr<Gpu>& gpu : planned.gpus) {
      log->Add({.host_waits = 1});
      RETURN_IF_ERROR(gpu->streams().Drain());
    }
    return fetches;
  }

  // Returns once the GPUs have been given their part.
  absl::StatusOr<std::vector<Tensor>> RunAhead(const PlanVariant& planned,
                                               const StepRequest& request) {
    absl::StatusOr<std::vector<Tensor>> fetches =
        planned.executor->Run(request);
    unfinished_gpus.Add(planned.gpus);
    if (fetches.ok()) RETURN_IF_ERROR(AwaitUploads(*fetches));
    // A trace needs the times of all of the step's kernels.
    if (request.scope.trace != nullptr)
      RETURN_IF_ERROR(unfinished_gpus.Await());
    return fetches;
  }

  // Compiles the regions whose shapes have repeated in the step.
  void CompileRegions(GpuStepLog& log, Cancellation* cancellation) {
    const DenormalMode mode(/*flush=*/true);
    Cancellation stop;
    const auto cancel = [&](const absl::Status& why) { stop.Cancel(why); };
    const Cancellation::Subscription on_close(closed, cancel);
    std::optional<Cancellation::Subscription> on_cancel;
    if (cancellation != nullptr) on_cancel.emplace(*cancellation, cancel);
    log.RunDeferred({allocator, *intra_op_pool, stop});
  }

  void LogPlacement(const StepGraph& step) const {
    for (const StepNode& node : step.nodes) {
      ABSL_LOG(INFO) << node.name << ": (" << node.shown_op
                     << "): " << devices[node.placement.device].name;
      for (const StepGraph& body : node.bodies) LogPlacement(body);
    }
  }

  // The step that was measured has succeeded, so if the new plan cannot be
  // made, the old one simply stays.
  void PlaceAgain(const LocalPlan& step, StepGraph whole,
                  const Listing& listing, absl::Span<const int64_t> nanos) {
    absl::flat_hash_map<std::string_view, int64_t> by_name;
    for (NodeId id = 0; id < std::ssize(nanos); ++id)
      by_name[listing[id].name] += nanos[id];
    if (!PlaceByCosts(by_name, static_cast<int>(devices.size()), whole)) return;
    if (absl::StatusOr<PlanVariant> planned = Finish(
            std::move(whole), {.is_guest = step.guest() != nullptr,
                               .feed_devices = step.placing().feed_devices});
        planned.ok())
      step.Replace(*std::move(planned));
  }

  bool IsCostModelStep(int64_t step) const {
    const int64_t counted = step - settings.cost_model_after;
    return settings.cost_model_period > 0 && counted > 0 &&
           counted % settings.cost_model_period == 0;
  }
};

absl::StatusOr<std::unique_ptr<Session>> Session::Create(
    Graph graph, const proto::Options& options, const SessionHost& host) {
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(options));
  return Create(std::move(graph), settings, host);
}

absl::StatusOr<std::unique_ptr<Session>> Session::Create(
    Graph graph, const Settings& settings, const SessionHost& host) {
  ASSIGN_OR_RETURN(
      auto intra_op_pool,
      IntraOpPool::Create(settings.intra_op_threads, settings.allow_spinning));
  ASSIGN_OR_RETURN(InterOpPools inter_op_pools,
                   InterOpPools::Create(settings.inter_op_pools));
  ResourceStore* shared_resources =
      settings.isolate_state ? nullptr : host.shared_resources;
  ASSIGN_OR_RETURN(std::vector<Device> devices,
                   settings.OpenDevices(host.task, *host.allocator,
                                        shared_resources != nullptr));
  std::unique_ptr<State> state(
      new State{.settings = settings,
                .allocator = *devices[0].allocator,
                .devices = std::move(devices),
                .intra_op_pool = std::move(intra_op_pool),
                .inter_op_pools = std::move(inter_op_pools),
                .files = host.files,
                .deadlocks = host.deadlocks,
                .restarts_iterators = host.restarts_iterators,
                .shared_resources = shared_resources,
                .graph = std::move(graph)});
  state->target = {state->devices, host.audit,
                   std::make_shared<SharedWeights>()};
  return std::unique_ptr<Session>(new Session(std::move(state)));
}

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}

Session::~Session() { state_->host.background->Stop(); }

absl::Status Session::Extend(const tensorflow::GraphDef& nodes) {
  const std::unique_lock lock(state_->graph_mutex);
  return ImportGraphDef(nodes, state_->allocator, state_->graph);
}

const Settings& Session::settings() const { return state_->settings; }

absl::Span<const Device> Session::devices() const { return state_->devices; }

absl::StatusOr<std::shared_ptr<const LocalPlan>> Session::NewPlan(
    std::unique_ptr<const Graph> guest, const StepSignature& signature,
    PlanPlacing placing, absl::Span<const Tensor> feeds) {
  ASSIGN_OR_RETURN(
      PlanVariant planned,
      state_->MakePlan(
          guest.get(), signature, placing, feeds,
          signature.is_partial ? VariableUse::kNothing : VariableUse::kValues));
  return std::make_shared<const LocalPlan>(*this, signature, std::move(planned),
                                           std::move(placing),
                                           std::move(guest));
}

absl::StatusOr<std::shared_ptr<const StepPlan>> Session::Prepare(
    const StepSignature& signature) {
  return state_->plans.Find(
      signature, [&]() -> absl::StatusOr<std::shared_ptr<const StepPlan>> {
        const auto make = [this, signature](PlanPlacing placing,
                                            absl::Span<const Tensor> feeds) {
          return NewPlan(nullptr, signature, std::move(placing), feeds);
        };
        // A partial run waits for its client, so its time would say nothing.
        if (signature.is_partial) return make({}, {});
        return ChoosingPlan::Create(make);
      });
}

absl::StatusOr<std::shared_ptr<const LocalPlan>> Session::PrepareGuest(
    Graph graph, const StepSignature& signature) {
  return NewPlan(std::make_unique<const Graph>(std::move(graph)), signature, {},
                 {});
}

absl::StatusOr<std::shared_ptr<const LocalPlan>> Session::PrepareResident(
    Graph graph, const StepSignature& signature,
    absl::Span<const Tensor> feeds) {
  if (feeds.size() != signature.feeds.size())
    return InvalidArgument("the step has ", signature.feeds.size(),
                           " feeds, but was given ", feeds.size());
  std::vector<int> feed_devices;
  for (const Tensor& feed : feeds)
    feed_devices.push_back(DeviceHolding(feed, state_->devices));
  return NewPlan(std::make_unique<const Graph>(std::move(graph)), signature,
                 {.feed_devices = std::move(feed_devices)}, feeds);
}

absl::Status Session::AwaitGpus() { return state_->unfinished_gpus.Await(); }

absl::Status Session::WithGraph(
    absl::FunctionRef<absl::Status(const Graph&)> use) const {
  const std::shared_lock lock(state_->graph_mutex);
  return use(state_->graph);
}

absl::StatusOr<std::vector<Tensor>> Session::Run(const LocalPlan& step,
                                                 absl::Span<const Tensor> feeds,
                                                 const StepOptions& options) {
  const Settings& settings = state_->settings;
  const RunOptions& asked = options.run_options != nullptr
                                ? *options.run_options
                                : RunOptions::default_instance();
  tensorflow::RunMetadata* metadata = options.metadata;
  const int64_t number = step.CountStep();
  const bool traced = asked.trace_level() > RunOptions::NO_TRACE;
  const bool models_costs =
      metadata != nullptr && state_->IsCostModelStep(number);
  const bool places_again =
      settings.placement_period > 0 && number % settings.placement_period == 0;
  if (asked.output_partition_graphs() && settings.refuses_partition_graphs)
    return InvalidArgument(
        "output_partition_graphs is set, but so is the session's "
        "experimental.disable_output_partition_graphs");

  const auto replan = [&](VariableUse variable_use,
                          absl::Span<const Shape> feed_shapes) {
    PlanPlacing placing = step.placing();
    return state_->MakePlan(step.guest(), step.signature(), placing, feeds,
                            variable_use, feed_shapes);
  };
  ASSIGN_OR_RETURN(
      const PlanVariant planned,
      step.Current(feeds, settings.passes.specialise_shapes, replan));
  if (planned.variable_moves != nullptr) planned.variable_moves->BeforeStep();
  const Executor& executor = *planned.executor;
  TraceBuffers trace{.with_allocations =
                         models_costs ||
                         asked.trace_level() == RunOptions::FULL_TRACE};
  std::optional<GpuTrace> gpu_trace;
  std::optional<GpuStepLog> gpu_log;
  if (!planned.gpus.empty()) gpu_log.emplace(number, options.gpu != nullptr);
  // The nodes of a compiled region have no other times than their kernels'.
  if (gpu_log &&
      (models_costs || asked.trace_level() >= RunOptions::HARDWARE_TRACE ||
       ((traced || places_again) && planned.regions->has_programs)))
    trace.gpu = &gpu_trace.emplace(planned.gpus[0]->streams().platform());
  WatchRecorder watcher(step.signature().watches,
                        executor.plan().graph().watch_sites, state_->devices,
                        state_->files);
  StepScope scope{
      .timeout = std::chrono::milliseconds(asked.timeout_in_ms() > 0
                                               ? asked.timeout_in_ms()
                                               : settings.timeout_ms),
      .trace = traced || models_costs || places_again ? &trace : nullptr,
      .watcher = &watcher,
      .lists_live_tensors =
          asked.report_tensor_allocations_upon_oom() || !planned.gpus.empty(),
      .overlaps_wide_kernels = settings.chose_inter_op_threads,
      .rendezvous = options.rendezvous,
      .gpu_log = gpu_log ? &*gpu_log : nullptr};
  if (scope.trace != nullptr) trace.threads = state_->trace_buffers.Take();
  const absl::Cleanup keep_buffers = [&] {
    if (scope.trace != nullptr)
      state_->trace_buffers.Return(std::move(trace.threads));
  };
  std::optional<Rendezvous> own_rendezvous;
  if (planned.needs_rendezvous && scope.rendezvous == nullptr) {
    scope.rendezvous = &own_rendezvous.emplace(Rendezvous::Setting{
        .task = std::string(TaskOf(state_->devices[0].name)),
        .mailbox = std::make_shared<Mailbox>(),
        .collectives = state_->collectives,
        .collective_graph_key = asked.experimental().collective_graph_key()});
  }
  ASSIGN_OR_RETURN(scope.inter_op_pool,
                   state_->inter_op_pools.Choose(asked.inter_op_thread_pool()));
  const StepRequest request = {feeds, options.cancellation, scope};
  std::optional<StageLog::Recording> stages;
  if (traced) stages.emplace(*state_->host.stage_log, trace.stage_calls);
  absl::StatusOr<std::vector<Tensor>> fetches =
      step.placing().feed_devices ? state_->RunAhead(planned, request)
                                  : State::RunToEnd(planned, request);
  stages.reset();
  if (fetches.ok() && gpu_trace) {
    ASSIGN_OR_RETURN(trace.gpu_spans, gpu_trace->Finish());
    trace.compiled = gpu_log->launches();
  }
  gpu_trace.reset();
  if (fetches.ok() && gpu_log && gpu_log->has_deferred())
    state_->CompileRegions(*gpu_log, options.cancellation);
  if (gpu_log && options.gpu != nullptr)
    *options.gpu = ReportGpuStep(*planned.regions, *gpu_log);
  if (options.watched != nullptr) *options.watched = watcher.TakeReport();
  const bool gives_graphs =
      metadata != nullptr && asked.output_partition_graphs();
  const bool gives_trace = scope.trace != nullptr &&
                           (metadata != nullptr || options.trace != nullptr ||
                            options.traced_costs != nullptr ||
                            options.plan_report != nullptr || places_again);
  if (!fetches.ok() || !(gives_trace || gives_graphs)) return fetches;

  const Listing listing(executor);
  if (gives_graphs)
    AddPartitionGraphs(listing, state_->devices, settings.infer_shapes,
                       *metadata);
  if (scope.trace == nullptr) return fetches;
  trace.packed_bytes = state_->target.shared_weights->PackedBytes();
  proto::Trace unstored;
  const bool is_stored = traced && options.trace != nullptr;
  proto::Trace& store = is_stored ? *options.trace : unstored;
  // Measuring the peaks takes a while, and an eager operation has no use for
  // them.
  const bool needs_peaks = models_costs || options.traced_costs != nullptr ||
                           (is_stored && step.guest() == nullptr);
  const std::vector<Cost> work = AddTracedStep(
      listing, trace, state_->devices,
      needs_peaks ? PeakRatesFor(settings.intra_op_threads) : PeakRates(),
      store);
  const proto::TraceStep& added = *store.steps().rbegin();
  if (metadata != nullptr && traced && !options.omits_step_stats)
    ExportStepStats(store, added, *metadata->mutable_step_stats());
  if (models_costs)
    ExportCostGraph(store, added, *metadata->mutable_cost_graph());
  if (options.traced_costs != nullptr && traced)
    ExportCostGraph(store, added, *options.traced_costs);
  if (options.plan_report != nullptr && traced) {
    WritePlanReport(listing, trace, state_->devices, work,
                    *options.plan_report);
    step.Describe(*options.plan_report->mutable_replanning());
  }
  if (places_again)
    state_->PlaceAgain(step, *planned.whole, listing, NodeNanos(store, added));
  return fetches;
}

absl::StatusOr<std::unique_ptr<PartialRun>> Session::StartPartialRun(
    const LocalPlan& step, const WholeStep& whole) {
  const auto replan = [&](VariableUse /*variable_use*/,
                          absl::Span<const Shape> /*feed_shapes*/) {
    PlanPlacing placing = step.placing();
    return state_->MakePlan(step.guest(), step.signature(), placing, {},
                            VariableUse::kNothing);
  };
  ASSIGN_OR_RETURN(PlanVariant planned,
                   step.Current({}, /*may_specialise=*/false, replan));
  return StartLocalPartialRun(
      whole, std::move(planned.executor),
      std::chrono::milliseconds(state_->settings.timeout_ms));
}

void Session::Close() {
  state_->closed.Cancel(absl::CancelledError("the session was closed"));
}

}  // namespace stepscope
