// A session that a TensorFlow client opened through MasterService. It turns the
// client's requests into steps of a Session, or of a cluster.

#ifndef STEPSCOPE_DAEMON_MASTER_MASTER_SESSION_H_
#define STEPSCOPE_DAEMON_MASTER_MASTER_SESSION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/master/client_history.h"
#include "daemon/master/cluster_workers.h"
#include "daemon/master/handle_table.h"
#include "daemon/master/recent_requests.h"
#include "daemon/master/step_request.h"
#include "proto/tensorflow/master.pb.h"
#include "runtime/session/session.h"

namespace stepscope {

// Thread-safe.
class MasterSession {
 public:
  static constexpr size_t kMaxCallables = 4096;
  // Each partial run holds a thread.
  static constexpr size_t kMaxPartialRuns = 256;

  // `daemon` must outlive it. The client will know it by `handle`.
  static absl::StatusOr<std::shared_ptr<MasterSession>> Create(
      const tensorflow::CreateSessionRequest& request, std::string_view handle,
      DaemonState& daemon, Cancellation& cancellation);

  absl::Status Extend(const tensorflow::ExtendSessionRequest& request,
                      tensorflow::ExtendSessionResponse& response);

  absl::Status RunStep(const ParsedStepRequest& parsed,
                       Cancellation& cancellation,
                       tensorflow::RunStepResponse& response);

  absl::Status SetUpPartialRun(
      const tensorflow::PartialRunSetupRequest& request,
      tensorflow::PartialRunSetupResponse& response);

  absl::Status MakeCallable(const tensorflow::MakeCallableRequest& request,
                            tensorflow::MakeCallableResponse& response);
  absl::Status RunCallable(const ParsedCallableRequest& parsed,
                           Cancellation& cancellation,
                           tensorflow::RunCallableResponse& response);
  absl::Status ReleaseCallable(int64_t handle) {
    return callables_.Remove(handle);
  }

  absl::Span<const Device> devices() const { return session_->devices(); }

  // The devices of the cluster's other tasks.
  absl::Span<const tensorflow::DeviceAttributes> other_devices() const;

  // Ends the steps in flight with CANCELLED.
  void Close();

 private:
  // A planned step with the options that it runs under. MakeCallable keeps it
  // for later calls, and RunStep makes a new one for each call.
  struct Callable {
    StepSignature signature;
    tensorflow::CallableOptions options;
    std::shared_ptr<const StepPlan> plan;
  };

  MasterSession(DaemonState& daemon, std::string name, OptionsFrom from)
      : daemon_(daemon), history_(daemon, std::move(name), from) {}

  // Adds the watches of the callable's options to its signature, and plans it.
  absl::Status Prepare(Callable& callable);
  absl::StatusOr<std::vector<Tensor>> Run(const Callable& callable,
                                          absl::Span<const Tensor> feeds,
                                          Cancellation& cancellation,
                                          tensorflow::RunMetadata& metadata);
  absl::Status ContinuePartialRun(const ParsedStepRequest& parsed,
                                  Cancellation& cancellation,
                                  tensorflow::RunStepResponse& response);

  DaemonState& daemon_;
  ClientHistory history_;
  std::unique_ptr<Session> session_;
  // Null unless the session spans tasks.
  std::unique_ptr<ClusterWorkers> cluster_;
  // The tables come after the session, which must outlive their plans.
  HandleTable<const Callable> callables_{"callable", kMaxCallables};
  HandleTable<PartialRun> partial_runs_{"partial run", kMaxPartialRuns};
  RecentRequests requests_;
  std::atomic<int64_t> steps_ = 0;

  std::mutex version_mutex_;
  int64_t graph_version_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_MASTER_SESSION_H_
