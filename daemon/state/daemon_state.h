// What the daemon's services share.

#ifndef STEPSCOPE_DAEMON_STATE_DAEMON_STATE_H_
#define STEPSCOPE_DAEMON_STATE_DAEMON_STATE_H_

#include <atomic>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/cluster/member_watch.h"
#include "daemon/cluster/task.h"
#include "daemon/eager/recorder.h"
#include "daemon/history/run_store.h"
#include "daemon/master/session_table.h"
#include "daemon/state/call_watcher.h"
#include "daemon/state/default_options.h"
#include "daemon/state/lifetime.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/core/host_allocator.h"
#include "runtime/devices/device.h"
#include "runtime/ops/file_access.h"
#include "runtime/ops/resource_store.h"
#include "runtime/runner/model_cache.h"

namespace stepscope {

class EagerContext;
class WorkerSession;

// Thread-safe.
struct DaemonState {
  // `identity` holds the fields of the status that never change.
  DaemonState(proto::DaemonStatus identity, DefaultOptions defaults,
              std::unique_ptr<RunStore> history, FileAccess allowed_files,
              Membership membership);

  proto::DaemonStatus Status() const;

  bool IsBusy() const { return active_runs > 0 || OpenSessions() > 0; }
  int OpenSessions() const { return sessions.size() + worker_sessions.size(); }

  // The devices of a session that sets no option.
  absl::StatusOr<std::vector<Device>> DefaultDevices(
      std::string_view task_name = kLocalTask);

  // Returns the leader that `config` names, or else the leader that the
  // daemon's own config names. It is empty if neither names a leader.
  absl::StatusOr<std::string> CollectiveLeader(
      const tensorflow::ConfigProto& config) const;

  // Clears containers of `shared_resources`. An empty list means the default
  // container.
  void ClearContainers(const std::vector<std::string>& containers);

  // The UNAVAILABLE of each call that a stop cuts short.
  absl::Status StoppedError() const;
  // What a caller is told of a call that ended with `status`. A stop makes
  // calls fail in many ways, and each of those becomes StoppedError.
  absl::Status Answer(const absl::Status& status) const;

  // Gives the run its id, creation time and machine, and stores it.
  absl::Status Record(proto::Run& run) const;

  const proto::DaemonStatus identity;
  const DefaultOptions defaults;
  const std::unique_ptr<RunStore> history;
  const FileAccess allowed_files;
  // The allocator comes before everything that holds tensors, which it must
  // outlive.
  HostAllocator allocator;
  ModelCache models{allocator};
  // The variables and tables of MasterService's sessions. RunModel keeps its
  // own, so that each run starts from the model's stored state.
  ResourceStore shared_resources;
  Task task;
  MemberWatch members{task};
  SessionTable sessions;
  // Each eager context has a worker session too.
  SessionTableOf<WorkerSession> worker_sessions;
  SessionTableOf<EagerContext> eager_contexts;
  EagerRecorder recorder;
  // The masters that have asked for transfers to be recorded.
  std::atomic<int> transfer_loggers = 0;
  std::atomic<int> active_runs = 0;
  CallWatcher calls;
  Lifetime lifetime;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_STATE_DAEMON_STATE_H_
