// A session that a TensorFlow client opened: its requests in, its responses
// out, and its traced steps into the history.

#ifndef STEPSCOPE_DAEMON_MASTER_CLIENT_SESSION_H_
#define STEPSCOPE_DAEMON_MASTER_CLIENT_SESSION_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"
#include "proto/tensorflow/master.pb.h"
#include "runtime/session/session.h"

namespace stepscope {

struct DaemonState;

// Thread-safe.
class ClientSession {
 public:
  // `daemon` must outlive it.
  static absl::StatusOr<std::shared_ptr<ClientSession>> Create(
      const tensorflow::CreateSessionRequest& request, DaemonState& daemon);
  ~ClientSession();

  absl::Status Extend(const tensorflow::ExtendSessionRequest& request,
                      tensorflow::ExtendSessionResponse& response);

  absl::Status RunStep(const tensorflow::RunStepRequest& request,
                       Cancellation& cancellation,
                       tensorflow::RunStepResponse& response);

  absl::Span<const Device> devices() const { return session_->devices(); }

  // Ends the steps in flight with CANCELLED.
  void Close() { session_->Close(); }

 private:
  explicit ClientSession(DaemonState& daemon) : daemon_(daemon) {}

  void CountOps(const tensorflow::GraphDef& nodes);
  proto::ModelInfo DescribeGraph() const;

  // Adds to `run` what the session and the request say, and stores it.
  absl::Status Record(const tensorflow::RunStepRequest& request,
                      proto::Run& run) const;

  DaemonState& daemon_;
  proto::Options options_;
  std::unique_ptr<Session> session_;

  // Guards the rest.
  mutable std::mutex graph_mutex_;
  int64_t graph_version_ = 0;
  std::map<std::string, int64_t> nodes_by_op_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_CLIENT_SESSION_H_
