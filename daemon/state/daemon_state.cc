#include "daemon/state/daemon_state.h"

#include <utility>

#include "absl/time/clock.h"
#include "runtime/core/status_macros.h"
#include "runtime/session/settings.h"

namespace stepscope {

DaemonState::DaemonState(proto::DaemonStatus identity, DefaultOptions defaults,
                         std::unique_ptr<RunStore> history,
                         FileAccess allowed_files, Membership membership)
    : identity(std::move(identity)),
      defaults(std::move(defaults)),
      history(std::move(history)),
      allowed_files(std::move(allowed_files)),
      allocator(this->identity.tensor_bytes_limit()),
      task(std::move(membership), allocator) {}

proto::DaemonStatus DaemonState::Status() const {
  proto::DaemonStatus status = identity;
  status.set_uptime_seconds(
      std::chrono::duration<double>(lifetime.uptime()).count());
  status.set_open_sessions(OpenSessions());
  status.set_active_runs(active_runs);
  const ModelCache::MemoryUse memory = models.memory_use();
  status.set_tensor_bytes_in_use(memory.others);
  status.set_cached_model_bytes(memory.idle_models);
  status.set_history_version(history->version());
  return status;
}

absl::StatusOr<std::vector<Device>> DaemonState::DefaultDevices(
    std::string_view task_name) {
  ASSIGN_OR_RETURN(const proto::Options options, defaults.ApplyTo({}));
  ASSIGN_OR_RETURN(Settings settings, ResolveSettings(options));
  // These are only listed, and pinned memory would open a GPU.
  settings.gpus.pins_host_memory = false;
  return settings.OpenDevices(task_name, allocator,
                              /*shares_variables=*/false);
}

absl::StatusOr<std::string> DaemonState::CollectiveLeader(
    const tensorflow::ConfigProto& config) const {
  proto::Options options;
  options.mutable_config()->mutable_experimental()->set_collective_group_leader(
      config.experimental().collective_group_leader());
  ASSIGN_OR_RETURN(options, defaults.ApplyTo(std::move(options)));
  absl::StatusOr<std::string> leader =
      FullTaskName(options.config().experimental().collective_group_leader());
  RETURN_IF_ERROR(WithContext(leader.status(), "collective_group_leader"));
  return leader;
}

void DaemonState::ClearContainers(const std::vector<std::string>& containers) {
  if (containers.empty()) shared_resources.Clear("");
  for (const std::string& container : containers) {
    shared_resources.Clear(container);
    // The default container also goes by the job's name.
    if (task.name.starts_with(absl::StrCat("/job:", container, "/")))
      shared_resources.Clear("");
  }
  allocator.ReleaseSpareBlocks();
}

absl::Status DaemonState::StoppedError() const {
  return absl::UnavailableError(absl::StrCat(
      "the daemon was stopped",
      task.cluster.empty() ? "" : absl::StrCat(", and with it ", task.name)));
}

absl::Status DaemonState::Answer(const absl::Status& status) const {
  return !status.ok() && lifetime.stopping() ? StoppedError() : status;
}

absl::Status DaemonState::Record(proto::Run& run) const {
  run.mutable_summary()->set_created_unix_micros(
      absl::ToUnixMicros(absl::Now()));
  // The machine of any other engine is not this one.
  if (run.summary().engine() == "stepscope") {
    *run.mutable_machine() = identity.machine();
    ASSIGN_OR_RETURN(const Settings plain, ResolveSettings({}));
    for (const Device& device :
         plain.MakeDevices(kLocalTask, DefaultAllocator())) {
      if (device.is_gpu()) run.mutable_machine()->add_gpus(device.description);
    }
  }
  return history->Add(run);
}

}  // namespace stepscope
