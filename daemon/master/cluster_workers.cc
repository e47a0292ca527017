#include "daemon/master/cluster_workers.h"

#include <algorithm>
#include <set>

#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;
using Filters = std::vector<DeviceName>;

// For a task that is still starting.
constexpr std::chrono::seconds kStartupTimeout(20);

// Of a task or a device.
bool IsVisible(const std::string& name, const Filters& filters) {
  const absl::StatusOr<DeviceName> parsed = DeviceName::Parse(name);
  return filters.empty() ||
         std::ranges::any_of(filters, [&](const DeviceName& filter) {
           return parsed.ok() && filter.MergedWith(*parsed).has_value();
         });
}

absl::Status AddDevicesOf(const std::string& task, const Filters& filters,
                          Peers& peers, Cancellation& cancellation,
                          std::vector<tf::DeviceAttributes>& devices) {
  tf::GetStatusResponse response;
  const absl::Status status =
      peers.Ask({task, "GetStatus", tf::GetStatusRequest(), kStartupTimeout,
                 /*waits_for_task=*/true},
                response, &cancellation);
  if (absl::IsDeadlineExceeded(status)) {
    // Not UNAVAILABLE, on which the client would silently ask ten times more.
    return absl::AbortedError(
        absl::StrCat("task ", task, " at ", peers.cluster()[task],
                     " did not answer in ", kStartupTimeout.count(),
                     " s; start it, or leave it out with device_filters"));
  }
  RETURN_IF_ERROR(status);
  for (tf::DeviceAttributes& device : *response.mutable_device_attributes()) {
    // It may have been started under another name.
    device.set_name(task + device.name().substr(TaskOf(device.name()).size()));
    if (IsVisible(device.name(), filters)) devices.push_back(std::move(device));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Membership> MembershipOf(const tf::CreateSessionRequest& request,
                                        const tf::ConfigProto& config,
                                        const Task& task) {
  if (config.cluster_def().job().empty())
    return Membership{task.cluster, task.name};
  absl::StatusOr<ClusterSpec> cluster = ReadClusterDef(config.cluster_def());
  RETURN_IF_ERROR(WithContext(cluster.status(), "cluster_def"));
  const std::string_view target =
      absl::StripPrefix(request.target(), "grpc://");
  const auto is_own = [&](const auto& entry) { return entry.second == target; };
  if (std::ranges::count_if(*cluster, is_own) != 1)
    return InvalidArgument("cluster_def must list the session's target, '",
                           target, "', once and spelt the same");
  return Membership{*cluster, std::ranges::find_if(*cluster, is_own)->first};
}

absl::Status ResetOtherTasks(const tf::ResetRequest& request, Task& task) {
  Filters filters;
  for (const std::string& filter : request.device_filters()) {
    ASSIGN_OR_RETURN(filters.emplace_back(), DeviceName::Parse(filter));
  }
  tf::CleanupAllRequest cleanup;
  *cleanup.mutable_container() = request.container();
  Peers peers(task.cluster, task);
  absl::Status outcome;
  for (const auto& [name, address] : task.cluster) {
    if (tf::CleanupAllResponse response;
        name != task.name && IsVisible(name, filters))
      outcome.Update(
          peers.Ask({name, "CleanupAll", cleanup, kStartupTimeout}, response));
  }
  // What was on a task that is down has gone with it.
  return absl::IsUnavailable(outcome) ? absl::OkStatus() : outcome;
}

absl::StatusOr<std::unique_ptr<ClusterWorkers>> ClusterWorkers::Open(
    const Membership& membership, const std::string& handle, Task& task,
    Session& session, Cancellation& cancellation) {
  const Settings& settings = session.settings();
  ASSIGN_OR_RETURN(std::string leader,
                   FullTaskName(settings.collective_leader));
  // The other tasks get the config and its cluster as the client sent them.
  const tf::ConfigProto& config = settings.options.config();
  std::unique_ptr<ClusterWorkers> opened(new ClusterWorkers(session, handle));
  opened->peers_ = std::make_shared<Peers>(membership.cluster, task);
  opened->functions_ = std::make_shared<tf::GraphDef>();

  tf::CreateWorkerSessionRequest request;
  request.set_session_handle(handle);
  request.set_isolate_session_state(settings.isolate_state);
  request.set_master_task(membership.task);
  // Under a borrowed name, it must not pass for a restart of that task.
  const bool has_own_cluster = !config.cluster_def().job().empty();
  if (!has_own_cluster)
    request.set_master_incarnation(static_cast<int64_t>(task.incarnation));
  std::vector<tf::DeviceAttributes> devices;
  for (const auto& [name, address] : membership.cluster) {
    if (name == membership.task || !IsVisible(name, settings.device_filters))
      continue;
    RETURN_IF_ERROR(AddDevicesOf(name, settings.device_filters, *opened->peers_,
                                 cancellation, devices));
    if (has_own_cluster) {
      const DeviceName parsed = *DeviceName::Parse(name);
      tf::ServerDef& server = *request.mutable_server_def();
      *server.mutable_cluster() = config.cluster_def();
      server.set_job_name(parsed.job.value_or(""));
      server.set_task_index(parsed.task.value_or(0));
      server.set_protocol("grpc");
    }
    opened->tasks_.push_back(name);
    tf::CreateWorkerSessionResponse response;
    RETURN_IF_ERROR(opened->peers_->Ask({name, "CreateWorkerSession", request},
                                        response, &cancellation));
  }
  ASSIGN_OR_RETURN(opened->master_,
                   Master::Create({task,
                                   session,
                                   opened->peers_,
                                   handle,
                                   config,
                                   std::move(leader),
                                   std::move(devices),
                                   {settings.passes, settings.sends_bfloat16,
                                    settings.delays_receives}}));
  return opened;
}

ClusterWorkers::~ClusterWorkers() {
  plans_.DropIf([](const StepPlan&) { return true; });
  tf::DeleteWorkerSessionRequest request;
  request.set_session_handle(handle_);
  for (const std::string& task : tasks_)
    peers_->Tell(task, "DeleteWorkerSession", request);
}

void ClusterWorkers::Extend(const tf::GraphDef& nodes) {
  const std::lock_guard lock(mutex_);
  // A plan that is being made keeps the old one.
  auto functions = std::make_shared<tf::GraphDef>(*functions_);
  if (nodes.has_versions()) *functions->mutable_versions() = nodes.versions();
  std::set<std::string_view> known;
  for (const tf::FunctionDef& function : functions_->library().function())
    known.insert(function.signature().name());
  for (const tf::FunctionDef& function : nodes.library().function()) {
    if (!known.contains(function.signature().name()))
      *functions->mutable_library()->add_function() = function;
  }
  functions_ = std::move(functions);
}

absl::StatusOr<std::shared_ptr<const StepPlan>> ClusterWorkers::Prepare(
    const StepSignature& signature, const tf::RunOptions& run_options) {
  const std::pair key(signature,
                      run_options.experimental().collective_graph_key());
  return plans_.Find(key, [&]() -> decltype(plans_)::Found {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const tf::GraphDef> functions = functions_;
    lock.unlock();
    std::shared_ptr<const StepPlan> plan;
    RETURN_IF_ERROR(session_.WithGraph([&](const Graph& graph) {
      ASSIGN_OR_RETURN(plan, master_->Plan(graph, *functions, signature,
                                           run_options, &homes_));
      return absl::OkStatus();
    }));
    return plan;
  });
}

}  // namespace stepscope
