#include "runtime/session/settings.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_join.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/session/debug_options.h"
#include "runtime/session/option_outcomes.h"
#include "runtime/session/pass_settings.h"
#include "runtime/session/pin_outcome.h"

namespace stepscope {
namespace {

using tensorflow::RunOptions;

std::string Threads(int count) {
  return count == 1 ? "1 thread" : absl::StrCat("up to ", count, " threads");
}

// Each method reads one group of fields, and says beside each what became of
// it.
class Resolver {
 public:
  Resolver(const proto::Options& options, OptionsFrom from, int cores)
      : options_(options),
        config_(options.config()),
        run_(options.run_options()),
        cores_(cores),
        is_model_run_(from == OptionsFrom::kModelRun),
        from_tensorflow_(from == OptionsFrom::kTensorFlowClient ||
                         from == OptionsFrom::kClusterClient),
        in_cluster_(from == OptionsFrom::kClusterClient) {}

  absl::StatusOr<Settings> Resolve(bool with_gpus) && {
    settings_.options = options_;
    ResolveThreads();
    RETURN_IF_ERROR(ResolvePools());
    RETURN_IF_ERROR(ResolveDeviceCounts());
    if (with_gpus) {
      ASSIGN_OR_RETURN(
          settings_.gpus,
          ResolveGpus(options_,
                      from_tensorflow_ && HasStockDeviceCounts(config_),
                      outcomes_));
    }
    RETURN_IF_ERROR(ResolveDeviceFilters());
    ResolvePlacement();
    ResolveCluster();
    RETURN_IF_ERROR(ResolvePasses(config_, settings_.passes, outcomes_));
    settings_.passes.mixed_precision = settings_.gpus.mixed_precision;
    ResolveTimeouts();
    ResolveTracing();
    RETURN_IF_ERROR(ResolveOutputs());
    ResolveStep();
    settings_.report = outcomes_.Report(options_);
    // The devices of other tasks are not known here.
    if (!settings_.passes.pins.empty() && !in_cluster_) {
      ReportPins(
          settings_.passes,
          PinTargets(settings_.MakeDevices(kLocalTask, DefaultAllocator())),
          settings_.report);
    }
    return std::move(settings_);
  }

 private:
  // Whether the user set the field, even if to zero or false.
  bool IsSet(std::string_view path) const {
    return std::ranges::count(options_.set_paths(), path) > 0;
  }

  int ThreadCount(std::string_view path, int wanted, std::string_view purpose) {
    const int threads =
        std::min(wanted > 0 ? wanted : cores_, kMaxThreadsPerPool);
    std::string reason = absl::StrCat(Threads(threads), " ", purpose);
    if (wanted <= 0) absl::StrAppend(&reason, ", one for each core");
    if (threads > cores_)
      absl::StrAppend(&reason, ", on ", cores_,
                      cores_ == 1 ? " core" : " cores");
    outcomes_.AdjustIf(wanted != 0 && wanted != threads, path, reason);
    return threads;
  }

  void ResolveThreads() {
    settings_.intra_op_threads = ThreadCount(
        "intra_op_parallelism_threads", config_.intra_op_parallelism_threads(),
        "for the work of each op");
    constexpr std::string_view kInterOp = "inter_op_parallelism_threads";
    const int wanted = config_.inter_op_parallelism_threads();
    if (wanted < 0)
      outcomes_.Honour(kInterOp,
                       "ops run one at a time, on the calling thread");
    settings_.inter_op_pools = {
        {wanted < 0 ? 1
                    : ThreadCount(kInterOp, wanted, "for independent ops")}};
    outcomes_.AdjustIf(!config_.use_per_session_threads(),
                       "use_per_session_threads",
                       "every session has threads of its own");
    settings_.allow_spinning =
        !config_.experimental().disable_thread_spinning();
    outcomes_.Honour("experimental.disable_thread_spinning",
                     settings_.allow_spinning
                         ? "intra-op threads spin briefly between ops"
                         : "idle threads sleep at once");
  }

  absl::Status ResolvePools() {
    const auto& listed = config_.session_inter_op_thread_pool();
    if (listed.size() > kMaxInterOpPools)
      return InvalidArgument("a session has at most ", kMaxInterOpPools,
                             " inter-op pools, not ", listed.size());
    settings_.chose_inter_op_threads =
        config_.inter_op_parallelism_threads() > 0 || !listed.empty();
    std::vector<PoolSize>& pools = settings_.inter_op_pools;
    if (!listed.empty()) {
      const int automatic = std::exchange(pools, {})[0].threads;
      std::vector<std::string> described;
      bool is_adjusted = false;
      for (const tensorflow::ThreadPoolOptionProto& pool : listed) {
        const int wanted = pool.num_threads();
        pools.push_back({wanted == 0
                             ? automatic
                             : std::clamp(wanted, 1, kMaxThreadsPerPool),
                         pool.global_name()});
        is_adjusted |= wanted != 0 && wanted != pools.back().threads;
        described.push_back(absl::StrCat(
            "pool ", pools.size() - 1, " has ", Threads(pools.back().threads),
            pool.global_name().empty()
                ? ""
                : absl::StrCat(", shared as '", pool.global_name(), "'")));
      }
      outcomes_.AdjustIf(is_adjusted, "session_inter_op_thread_pool",
                         absl::StrJoin(described, "; "));
      if (std::ranges::none_of(
              listed, [](const auto& pool) { return pool.num_threads() == 0; }))
        outcomes_.Say(
            "inter_op_parallelism_threads", proto::OptionOutcome::NO_EFFECT,
            "each pool of session_inter_op_thread_pool has its own size");
    }
    const int index = run_.inter_op_thread_pool();
    RETURN_IF_ERROR(
        InterOpPools::CheckIndex(index, static_cast<int>(pools.size())));
    outcomes_.Honour("run_options.inter_op_thread_pool",
                     index < 0 ? "ops run one at a time, on the calling thread"
                               : absl::StrCat("independent ops run on ",
                                              Threads(pools[index].threads)));
    return absl::OkStatus();
  }

  absl::Status ResolveDeviceCounts() {
    if (from_tensorflow_ && HasStockDeviceCounts(config_))
      outcomes_.AdjustIf(true, "device_count.GPU",
                         "these counts are only the client's default, so they "
                         "hide no GPU of the daemon");
    const auto count = config_.device_count().find("CPU");
    if (count == config_.device_count().end()) return absl::OkStatus();
    if (count->second < 1)
      return NotFound("device_count.CPU is ", count->second,
                      ", but a session needs at least one CPU device");
    const int devices = settings_.cpu_devices =
        std::min(count->second, kMaxCpuDevices);
    outcomes_.AdjustIf(
        devices != count->second, "device_count.CPU",
        devices == 1
            ? "1 CPU device"
            : absl::StrCat(devices,
                           " CPU devices, which share the session's threads"));
    return absl::OkStatus();
  }

  absl::Status ResolveDeviceFilters() {
    for (const std::string& filter : config_.device_filters()) {
      absl::StatusOr<DeviceName> name = DeviceName::Parse(filter);
      RETURN_IF_ERROR(WithContext(name.status(), "device_filters"));
      settings_.device_filters.push_back(*std::move(name));
    }
    const int64_t all =
        settings_.cpu_devices + std::ssize(settings_.gpus.devices);
    visible_devices_ = all;
    has_gpu_ = !settings_.gpus.devices.empty();
    if (!settings_.device_filters.empty()) {
      const std::vector<Device> visible =
          settings_.MakeDevices(kLocalTask, DefaultAllocator());
      visible_devices_ = std::ssize(visible);
      if (std::exchange(has_gpu_, visible.back().is_gpu()) && !has_gpu_) {
        settings_.gpus.devices.clear();
        settings_.gpus.why_none = "device_filters hides every GPU";
      }
    }
    outcomes_.HonourIf(
        visible_devices_ < all, "device_filters",
        absl::StrCat(visible_devices_, " of the ", all,
                     " devices can be seen; CPU:0 always can"),
        "they hide none of this daemon's devices, and there are no other "
        "tasks");
    return absl::OkStatus();
  }

  void ResolvePlacement() {
    const bool soft = config_.allow_soft_placement();
    settings_.passes.soft_placement =
        soft ? SoftPlacement::kWithinTask : SoftPlacement::kOff;
    if (is_model_run_ && (soft || !IsSet("allow_soft_placement")))
      settings_.passes.soft_placement = SoftPlacement::kAnywhere;
    outcomes_.Honour("allow_soft_placement",
                     absl::StrCat("a node that asks for a missing device ",
                                  soft ? "gets another" : "is an error"));
    const bool pruned = settings_.passes.place_pruned_graph =
        config_.graph_options().place_pruned_graph();
    outcomes_.Honour("graph_options.place_pruned_graph",
                     pruned ? "only the nodes that the step needs are placed"
                            : "every node's device request is checked");
    settings_.isolate_state = config_.isolate_session_state();
    outcomes_.Honour("isolate_session_state",
                     settings_.isolate_state
                         ? "the session has variables of its own"
                         : "TensorFlow clients share their variables; a model "
                           "file's are always its own");
    settings_.log_placement = config_.log_device_placement();
    outcomes_.Honour("log_device_placement",
                     settings_.log_placement
                         ? "each node's device goes to the daemon's log"
                         : "devices are not logged");
    const int period = std::max(config_.placement_period(), 0);
    const bool may_move = visible_devices_ > 1 && !has_gpu_;
    if (may_move) settings_.placement_period = period;
    outcomes_.HonourIf(
        may_move || period == 0, "placement_period",
        period > 0 ? absl::StrCat("one step in ", period,
                                  " is timed, and nodes that ask for "
                                  "no device are then placed again")
                   : "nodes keep their devices",
        has_gpu_
            ? "nodes move only between CPU devices, and the session has a GPU"
            : "there is only one device");
  }

  void ResolveCluster() {
    outcomes_.Honour("run_options.experimental.collective_graph_key",
                     "collectives meet only those of steps with the same key");
    outcomes_.HonourIf(
        from_tensorflow_ &&
            config_.rpc_options().use_rpc_for_inprocess_master(),
        "rpc_options.use_rpc_for_inprocess_master",
        "the client reaches its master over gRPC",
        "the daemon is a process of its own, so every client uses gRPC");
    if (!in_cluster_) return;
    if (!config_.device_filters().empty())
      outcomes_.Honour("device_filters",
                       "the session uses only the tasks and devices that "
                       "match, and its master's CPU:0");
    if (!config_.cluster_def().job().empty()) {
      settings_.isolate_state = true;
      outcomes_.Honour("cluster_def.job", "these are the session's tasks");
      outcomes_.AdjustIf(
          !config_.isolate_session_state(), "isolate_session_state",
          "with cluster_def, the session has variables of its own");
    }
    const tensorflow::GraphOptions& graph = config_.graph_options();
    settings_.sends_bfloat16 = graph.enable_bfloat16_sendrecv();
    settings_.delays_receives = graph.enable_recv_scheduling();
    settings_.collective_leader =
        config_.experimental().collective_group_leader();
    outcomes_.Honour(
        "graph_options.enable_bfloat16_sendrecv",
        absl::StrCat(
            "float32 tensors travel between tasks as ",
            graph.enable_bfloat16_sendrecv() ? "bfloat16" : "they are"));
    outcomes_.Honour("graph_options.enable_recv_scheduling",
                     graph.enable_recv_scheduling()
                         ? "a task fetches a tensor shortly before it is needed"
                         : "a task fetches each tensor as early as it can");
    outcomes_.Honour("experimental.collective_group_leader",
                     "the members of a collective op meet at that task");
  }

  void ResolveTimeouts() {
    const auto describe = [](int64_t ms) {
      return ms > 0 ? absl::StrCat("a step stops after ", ms, " ms")
                    : "it sets no limit";
    };
    settings_.timeout_ms =
        std::max<int64_t>(config_.operation_timeout_in_ms(), 0);
    outcomes_.HonourIf(run_.timeout_in_ms() <= 0, "operation_timeout_in_ms",
                       describe(settings_.timeout_ms),
                       "run_options.timeout_in_ms overrides it");
    outcomes_.Honour("run_options.timeout_in_ms",
                     describe(run_.timeout_in_ms()));
  }

  void ResolveTracing() {
    std::string level =
        run_.trace_level() <= RunOptions::NO_TRACE
            ? "no step is traced"
            : "a traced step records each node's time, thread and outputs";
    if (has_gpu_ && run_.trace_level() >= RunOptions::HARDWARE_TRACE)
      level += ", its GPU kernels and copies";
    if (!has_gpu_ && run_.trace_level() == RunOptions::HARDWARE_TRACE)
      level += "; a CPU has no device activity beyond that";
    if (run_.trace_level() == RunOptions::FULL_TRACE)
      level += ", and its allocations";
    outcomes_.Honour("run_options.trace_level", level);
    settings_.forbids_tracing = run_.trace_level() == RunOptions::NO_TRACE &&
                                IsSet("run_options.trace_level");

    const tensorflow::GraphOptions& graph = config_.graph_options();
    const int64_t period = settings_.cost_model_period =
        std::max<int64_t>(graph.build_cost_model(), 0);
    settings_.cost_model_after =
        std::max<int64_t>(graph.build_cost_model_after(), 0);
    outcomes_.Honour("graph_options.build_cost_model",
                     period > 0 ? absl::StrCat("one step in ", period,
                                               " builds a cost graph")
                                : "no step builds a cost graph for this");
    outcomes_.HonourIf(period > 0, "graph_options.build_cost_model_after",
                       absl::StrCat("the first ", settings_.cost_model_after,
                                    " steps do not count"),
                       "build_cost_model is not set");
    const int64_t timeline = settings_.timeline_period =
        std::max(graph.timeline_step(), 0);
    outcomes_.Honour("graph_options.timeline_step",
                     timeline > 0 ? absl::StrCat("one step in ", timeline,
                                                 " is traced and stored")
                                  : "no step is traced for this");
  }

  absl::Status ResolveOutputs() {
    const bool refuses = settings_.refuses_partition_graphs =
        config_.experimental().disable_output_partition_graphs();
    outcomes_.Honour("experimental.disable_output_partition_graphs",
                     refuses ? "a step that asks for partition graphs fails"
                             : "a step may ask for partition graphs");
    outcomes_.Honour("run_options.output_partition_graphs",
                     run_.output_partition_graphs()
                         ? "RunMetadata has the graph that each device ran"
                         : "RunMetadata has no graphs");
    settings_.infer_shapes = config_.graph_options().infer_shapes();
    outcomes_.Honour(
        "graph_options.infer_shapes",
        absl::StrCat("the nodes of partition graphs have ",
                     settings_.infer_shapes ? "" : "no ", "_output_shapes"));
    if (config_.experimental().has_session_metadata())
      settings_.session_metadata = config_.experimental().session_metadata();
    for (const std::string_view part : {"name", "version"})
      outcomes_.HonourIf(from_tensorflow_,
                         absl::StrCat("experimental.session_metadata.", part),
                         "RunMetadata has it, and the history shows it",
                         "the history names a model by its file");
    outcomes_.Honour("run_options.report_tensor_allocations_upon_oom",
                     absl::StrCat("running out of memory ",
                                  run_.report_tensor_allocations_upon_oom()
                                      ? "lists"
                                      : "does not list",
                                  " the live tensors"));
    ASSIGN_OR_RETURN(settings_.step.watches, ReadWatches(run_.debug_options()));
    outcomes_.HonourIf(!settings_.step.watches.empty(),
                       "run_options.debug_options.debug_tensor_watch_opts",
                       from_tensorflow_
                           ? "what the watches see is kept with the run"
                           : "the first step is watched, and what was seen is "
                             "kept with the run",
                       "none has a debug op that Stepscope knows");
    return absl::OkStatus();
  }

  void ResolveStep() {
    settings_.run_options = run_;
    const tensorflow::CallableOptions& callable = options_.callable();
    StepSignature& step = settings_.step;
    step.feeds.assign(callable.feed().begin(), callable.feed().end());
    step.fetches.assign(callable.fetch().begin(), callable.fetch().end());
    step.targets.assign(callable.target().begin(), callable.target().end());
    for (const auto& connection : callable.tensor_connection())
      step.connections.push_back(
          {connection.from_tensor(), connection.to_tensor()});
    for (const std::string_view field : {"feed", "fetch", "target"})
      outcomes_.Honour(absl::StrCat("callable.", field),
                       absl::StrCat("each is a ", field, " of the step"));
    outcomes_.Honour("callable.tensor_connection",
                     "the readers of each to_tensor read its from_tensor");
  }

  const proto::Options& options_;
  const tensorflow::ConfigProto& config_;
  const RunOptions& run_;
  const int cores_;
  const bool is_model_run_;
  const bool from_tensorflow_;
  const bool in_cluster_;
  int64_t visible_devices_ = 1;
  bool has_gpu_ = false;
  Settings settings_;
  OptionOutcomes outcomes_;
};

}  // namespace

std::vector<Device> Settings::MakeDevices(std::string_view task,
                                          Allocator& allocator) const {
  std::vector<Device> devices = MakeCpuDevices(task, cpu_devices, allocator);
  for (const GpuSettings& gpu : gpus.devices) {
    const GpuInfo& info = gpus.installed->physical_gpus()[gpu.ordinal];
    devices.push_back(
        {absl::StrCat(task, "/device:GPU:", gpu.index), "GPU",
         absl::StrCat(info.name, ", physical GPU ", gpu.ordinal,
                      ", compute capability ", info.major, ".", info.minor),
         &allocator});
  }
  const auto is_hidden = [&](const Device& device) {
    const DeviceName name = *DeviceName::Parse(device.name);
    return std::ranges::none_of(device_filters, [&](const DeviceName& filter) {
      return filter.Matches(name);
    });
  };
  // Filters that match nothing here are about other tasks.
  if (!std::ranges::all_of(devices, is_hidden))
    devices.erase(std::remove_if(devices.begin() + 1, devices.end(), is_hidden),
                  devices.end());
  return devices;
}

absl::StatusOr<std::vector<Device>> Settings::OpenDevices(
    std::string_view task, Allocator& allocator, bool shares_variables) const {
  std::vector<Device> devices = MakeDevices(task, allocator);
  Allocator* pinned = nullptr;
  for (Device& device : devices) {
    if (!device.is_gpu()) continue;
    const int index = *DeviceName::Parse(device.name)->index;
    ASSIGN_OR_RETURN(
        device.gpu,
        Gpu::Create(*gpus.installed, gpus.devices[index], shares_variables));
    device.allocator = &device.gpu->session_allocator();
    // Pinned memory needs an open GPU, and every plan will use it.
    if (gpus.pins_host_memory && pinned == nullptr && device.gpu->Open().ok())
      pinned = &device.gpu->pinned_allocator();
  }
  for (Device& device : devices) {
    if (pinned != nullptr && !device.is_gpu()) device.allocator = pinned;
  }
  return devices;
}

Settings Settings::Sequential() const {
  Settings sequential = *this;
  std::ranges::fill(sequential.inter_op_pools, PoolSize{.threads = 1});
  return sequential;
}

bool HasStockDeviceCounts(const tensorflow::ConfigProto& config) {
  const auto& counts = config.device_count();
  return counts.size() == 2 && counts.contains("CPU") &&
         counts.contains("GPU") && counts.at("CPU") == 1 &&
         counts.at("GPU") == 0;
}

absl::StatusOr<Settings> ResolveSettings(const proto::Options& options,
                                         OptionsFrom from) {
  return Resolver(options, from, UsableCores()).Resolve(/*with_gpus=*/true);
}

absl::StatusOr<Settings> ResolveStoredOptions(const proto::Options& options,
                                              int cores) {
  return Resolver(options, OptionsFrom::kOurClient, cores)
      .Resolve(/*with_gpus=*/false);
}

}  // namespace stepscope
