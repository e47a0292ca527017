// What one eager client has on this daemon: its tensors, functions and plans.

#ifndef STEPSCOPE_DAEMON_EAGER_EAGER_CONTEXT_H_
#define STEPSCOPE_DAEMON_EAGER_EAGER_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "daemon/eager/operation_plans.h"
#include "daemon/worker/worker_session.h"
#include "runtime/eager/handles.h"

namespace stepscope {

// Thread-safe. An operation runs on the thread of the call that brought it, so
// the items of one call or stream are in order, and separate calls overlap.
class EagerContext {
 public:
  // `daemon` must outlive it.
  static absl::StatusOr<std::shared_ptr<EagerContext>> Create(
      const tensorflow::eager::CreateContextRequest& request,
      DaemonState& daemon);
  ~EagerContext();

  uint64_t view() const { return view_; }
  absl::Span<const Device> devices() const { return session_.devices(); }

  absl::Status Update(const tensorflow::eager::UpdateContextRequest& request);

  // Serves every item, even after a failure, which spoils only the items that
  // depend on it. Returns the first failure.
  absl::Status Enqueue(const tensorflow::eager::EnqueueRequest& request,
                       Cancellation& cancellation,
                       tensorflow::eager::EnqueueResponse& response);
  absl::Status RunComponent(
      const tensorflow::eager::RunComponentFunctionRequest& request,
      Cancellation& cancellation,
      tensorflow::eager::RunComponentFunctionResponse& response);
  absl::Status Wait(const tensorflow::eager::WaitQueueDoneRequest& request,
                    const Cancellation& cancellation);

  // Ends the operations in flight with CANCELLED.
  void Close();

 private:
  using Operation = tensorflow::eager::Operation;
  using Outputs = absl::StatusOr<std::vector<Tensor>>;

  EagerContext(int64_t id, DaemonState& daemon,
               std::shared_ptr<WorkerSession> worker, Session& session);

  absl::Status SetCluster(
      const tensorflow::ServerDef& server,
      const google::protobuf::RepeatedPtrField<tensorflow::DeviceAttributes>&
          devices);
  absl::Status Serve(const tensorflow::eager::QueueItem& item,
                     Cancellation& cancellation,
                     tensorflow::eager::QueueResponse& response);
  Outputs Unpack(const tensorflow::eager::SendPackedHandleOp& packed,
                 Cancellation& cancellation);
  Outputs Execute(const Operation& operation, Cancellation& cancellation);
  Outputs Transfer(const Operation& operation, Cancellation& cancellation);
  Outputs InputsOf(const Operation& operation, Cancellation& cancellation);
  absl::StatusOr<Tensor> Resolve(
      const tensorflow::eager::RemoteTensorHandle& handle,
      Cancellation& cancellation);
  absl::StatusOr<Tensor> Receive(const TransferKey& key,
                                 Cancellation& cancellation);
  Rendezvous::Setting SettingOf(int64_t step_id, const SharedStep& step) const;

  const int64_t id_;
  DaemonState& daemon_;
  // As on a stock server, other tasks can run graphs in the context through
  // this.
  const std::shared_ptr<WorkerSession> worker_;
  Session& session_;
  // The step that has the context's id, through which single tensors travel.
  const std::shared_ptr<SharedStep> step_;
  std::string leader_;
  std::atomic<uint64_t> view_ = 0;
  std::atomic<bool> is_closed_ = false;
  OperationPlans plans_;
  Handles handles_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_EAGER_CONTEXT_H_
