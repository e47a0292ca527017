#include "daemon/daemon_state.h"

#include <utility>

#include "absl/time/clock.h"
#include "runtime/core/status_macros.h"
#include "runtime/session/settings.h"

namespace stepscope {

DaemonState::DaemonState(proto::DaemonStatus identity, DefaultOptions defaults,
                         std::unique_ptr<RunStore> history,
                         FileAccess allowed_files)
    : identity(std::move(identity)),
      defaults(std::move(defaults)),
      history(std::move(history)),
      allowed_files(std::move(allowed_files)),
      allocator(this->identity.tensor_bytes_limit()) {}

proto::DaemonStatus DaemonState::Status() const {
  proto::DaemonStatus status = identity;
  status.set_uptime_seconds(
      std::chrono::duration<double>(lifetime.uptime()).count());
  status.set_open_sessions(sessions.size());
  status.set_active_runs(active_runs);
  status.set_tensor_bytes_in_use(allocator.bytes_in_use());
  status.set_history_version(history->version());
  return status;
}

absl::StatusOr<std::vector<Device>> DaemonState::DefaultDevices() {
  ASSIGN_OR_RETURN(const proto::Options options, defaults.ApplyTo({}));
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(options));
  return settings.OpenDevices(kLocalTask, allocator,
                              /*shares_variables=*/false);
}

absl::Status DaemonState::Record(proto::Run& run) const {
  run.mutable_summary()->set_created_unix_micros(
      absl::ToUnixMicros(absl::Now()));
  // The machine of any other engine is not this one.
  if (run.summary().engine() == "stepscope")
    *run.mutable_machine() = identity.machine();
  return history->Add(run);
}

}  // namespace stepscope
