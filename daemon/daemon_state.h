// What the daemon's services share.

#ifndef STEPSCOPE_DAEMON_DAEMON_STATE_H_
#define STEPSCOPE_DAEMON_DAEMON_STATE_H_

#include <atomic>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/call_watcher.h"
#include "daemon/default_options.h"
#include "daemon/lifetime.h"
#include "daemon/master/session_table.h"
#include "daemon/run_store.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/core/host_allocator.h"
#include "runtime/devices/device.h"
#include "runtime/ops/file_access.h"
#include "runtime/ops/resource_store.h"

namespace stepscope {

// Thread-safe.
struct DaemonState {
  // `identity` holds the fields of the status that never change.
  DaemonState(proto::DaemonStatus identity, DefaultOptions defaults,
              std::unique_ptr<RunStore> history, FileAccess allowed_files);

  proto::DaemonStatus Status() const;

  bool IsBusy() const { return active_runs > 0 || sessions.size() > 0; }

  // Those of a session that sets no option.
  absl::StatusOr<std::vector<Device>> DefaultDevices();

  // Gives the run its id, creation time and machine, and stores it.
  absl::Status Record(proto::Run& run) const;

  const proto::DaemonStatus identity;
  const DefaultOptions defaults;
  const std::unique_ptr<RunStore> history;
  const FileAccess allowed_files;
  // Before the resources and sessions, whose tensors it must outlive.
  HostAllocator allocator;
  // The variables and tables of MasterService's sessions. RunModel keeps its
  // own, so that each run starts from the model's stored state.
  ResourceStore shared_resources;
  SessionTable sessions;
  std::atomic<int> active_runs = 0;
  CallWatcher calls;
  Lifetime lifetime;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_DAEMON_STATE_H_
