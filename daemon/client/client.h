// The daemon's Inspector service, as the command line and the inspector see it.
// Finds the user's daemon, and starts it if it is not running.

#ifndef STEPSCOPE_DAEMON_CLIENT_CLIENT_H_
#define STEPSCOPE_DAEMON_CLIENT_CLIENT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/core/cancellation.h"

namespace stepscope {

// Thread-safe. Every call blocks, and fails with the daemon's own status, or
// with UNAVAILABLE if the daemon cannot be reached or dies. A call that finds
// the daemon gone connects again as Connect does, so a Client may be kept.
class Client {
 public:
  using ProgressCallback = std::function<void(const proto::RunProgress&)>;

  // UNAVAILABLE if no daemon answers and none may be started.
  static absl::StatusOr<std::unique_ptr<Client>> Connect(ClientOptions options);
  ~Client();

  // The socket's path or "HOST:PORT", for display.
  const std::string& address() const;

  absl::StatusOr<proto::DaemonStatus> GetStatus();
  absl::StatusOr<proto::ListDevicesResponse> ListDevices();
  absl::StatusOr<proto::ListOpsResponse> ListOps();
  absl::StatusOr<proto::ModelInfo> InspectModel(const proto::ModelSpec& model);
  absl::StatusOr<std::shared_ptr<const proto::GraphOutline>> DescribeGraph(
      const proto::ModelSpec& model);
  absl::StatusOr<proto::NodeDescription> DescribeNode(
      const proto::ModelSpec& model, const std::string& node);
  absl::StatusOr<proto::GetGpuUseResponse> GetGpuUse();
  absl::StatusOr<proto::OptionsReport> CheckOptions(
      const proto::Options& options);
  // Also checks the nodes that the options name, if `model` has a path.
  absl::StatusOr<proto::OptionsReport> CheckModelOptions(
      const proto::ModelSpec& model, const proto::Options& options);

  // `progress` is called on this thread. Cancelling stops the step in flight,
  // and the call fails with the cancellation's reason.
  absl::StatusOr<proto::RunResult> RunModel(
      const proto::RunModelRequest& request,
      const ProgressCallback& progress = {},
      Cancellation* cancellation = nullptr);

  // These two stream and cancel in the same way.
  absl::StatusOr<proto::RerunResult> Rerun(
      const proto::RerunRequest& request, const ProgressCallback& progress,
      Cancellation* cancellation = nullptr);
  absl::StatusOr<proto::TuneResult> Tune(
      const proto::TuneRequest& request, const ProgressCallback& progress,
      const std::function<void(const proto::TuneTrial&)>& on_trial = {},
      Cancellation* cancellation = nullptr);

  absl::StatusOr<proto::GpuComparisons> CheckGpus();
  absl::StatusOr<proto::GpuComparisons> VerifyModel(
      const proto::RunModelRequest& request);

  // Newest first.
  absl::StatusOr<proto::ListRunsResponse> ListRuns();
  absl::StatusOr<std::shared_ptr<const proto::Run>> GetRun(int64_t run_id);

  // Gives the run its id.
  absl::Status ImportRun(proto::Run& run);
  // Traces the daemon's eager clients for so long, and returns the stored run.
  absl::StatusOr<proto::RunSummary> RecordEager(
      double seconds, const std::string& name,
      Cancellation* cancellation = nullptr);
  absl::Status RenameRun(int64_t run_id, const std::string& name);
  absl::Status DeleteRun(int64_t run_id);
  absl::StatusOr<proto::DeleteRunsResponse> DeleteRuns(
      const proto::DeleteRunsRequest& request);

 private:
  struct State;

  explicit Client(std::unique_ptr<State> state);

  const std::unique_ptr<State> state_;
};

// Stops the daemon, and returns once its state directory is free. Never starts
// one: the result is false if none was running.
absl::StatusOr<bool> StopDaemon(const ClientOptions& options);

// The process id of the daemon that holds the state directory, whether or not
// it answers, or 0 if that id is unknown. Nothing if no daemon holds it, or if
// the options name a target.
std::optional<int> StateDirOwner(const ClientOptions& options);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLIENT_CLIENT_H_
