#include <future>
#include <optional>
#include <utility>

#include "daemon/transport/grpc_status.h"
#include "daemon/worker/worker_service.h"
#include "proto/stepscope/collectives.grpc.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

class CollectivesService final : public proto::Collectives::Service {
 public:
  explicit CollectivesService(DaemonState& daemon) : daemon_(daemon) {}

  grpc::Status Join(grpc::ServerContext* context,
                    const proto::Contribution* request,
                    tensorflow::TensorProto* response) override {
    CallWatcher::Call call(daemon_.calls,
                           [context] { return context->IsCancelled(); });
    return ToGrpc(
        daemon_.Answer(Meet(*request, call.cancellation(), *response)));
  }

 private:
  absl::Status Meet(const proto::Contribution& request,
                    Cancellation& cancellation,
                    tensorflow::TensorProto& response) {
    Contribution contribution = {.graph_key = request.graph_key(),
                                 .group_key = request.group_key(),
                                 .instance_key = request.instance_key(),
                                 .group_size = request.group_size(),
                                 .operation = request.operation(),
                                 .divides = request.divides(),
                                 .member = request.member(),
                                 .timeout_seconds = request.timeout_seconds()};
    if (!request.address().empty())
      daemon_.members.Saw(request.member(), request.address(),
                          request.incarnation());
    Task& task = daemon_.task;
    if (request.has_value()) {
      ASSIGN_OR_RETURN(contribution.value, task.tensors.Read(request.value()));
    }
    const auto promise =
        std::make_shared<std::promise<absl::StatusOr<Tensor>>>();
    const Abandon abandon = task.collectives.Join(
        std::move(contribution), [promise](absl::StatusOr<Tensor> result) {
          promise->set_value(std::move(result));
        });
    const Cancellation::Subscription on_cancel(
        cancellation, [&](const absl::Status&) {
          if (abandon != nullptr)
            abandon(absl::AbortedError(
                absl::StrCat(request.member(), " is no longer waiting")));
        });
    ASSIGN_OR_RETURN(const Tensor result, promise->get_future().get());
    return task.tensors.Write(result, request.member(), response);
  }

  DaemonState& daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCollectivesService(DaemonState& daemon) {
  return std::make_unique<CollectivesService>(daemon);
}

}  // namespace stepscope
