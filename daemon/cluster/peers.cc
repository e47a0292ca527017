#include "daemon/cluster/peers.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub_callback.h>

#include <future>
#include <optional>
#include <utility>

#include "daemon/cluster/tensor_reply.h"
#include "daemon/transport/byte_buffer.h"
#include "daemon/transport/channel_arguments.h"
#include "daemon/transport/grpc_status.h"
#include "daemon/transport/windows.h"
#include "proto/stepscope/collectives.pb.h"
#include "proto/tensorflow/worker.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

constexpr std::chrono::seconds kTellTimeout(30);
// Finds a machine that vanished without closing its connections. By default a
// gRPC server hangs up on pings that are less than five minutes apart.
constexpr int kPingIntervalMs = 330'000;
constexpr int kReconnectMs = 200;

std::shared_ptr<grpc::Channel> Connect(std::string_view address) {
  grpc::ChannelArguments arguments = DirectChannelArguments();
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kReconnectMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kFrameBytes);
  return grpc::CreateCustomChannel(absl::StrCat("dns:///", address),
                                   grpc::InsecureChannelCredentials(),
                                   arguments);
}

struct CallInFlight {
  grpc::ClientContext context;
  grpc::ByteBuffer request;
  grpc::ByteBuffer response;
};

}  // namespace

ClusterSpec Peers::cluster() const {
  const std::lock_guard lock(mutex_);
  return cluster_;
}

void Peers::Update(ClusterSpec cluster) {
  const std::lock_guard lock(mutex_);
  cluster_ = std::move(cluster);
  channels_.clear();
}

Abandon Peers::Start(const Call& call, Replied replied) {
  std::unique_lock lock(mutex_);
  const auto found = cluster_.find(call.task);
  if (found == cluster_.end()) {
    lock.unlock();
    replied(InvalidArgument("the cluster has no task ", call.task,
                            "; check --cluster on each daemon"));
    return nullptr;
  }
  std::shared_ptr<grpc::Channel>& channel = channels_[found->second];
  if (channel == nullptr) channel = Connect(found->second);
  grpc::GenericStubCallback stub(channel);
  std::string peer = absl::StrCat(call.task, " at ", found->second);
  lock.unlock();

  const auto flight = std::make_shared<CallInFlight>();
  const grpc::Slice bytes(call.request.SerializeAsString());
  flight->request = grpc::ByteBuffer(&bytes, 1);
  flight->context.set_wait_for_ready(call.waits_for_task);
  if (call.timeout.count() > 0)
    flight->context.set_deadline(std::chrono::system_clock::now() +
                                 call.timeout);
  stub.UnaryCall(
      &flight->context,
      absl::StrCat(
          call.method.starts_with('/') ? "" : "/tensorflow.WorkerService/",
          call.method),
      {}, &flight->request, &flight->response,
      [flight, peer = std::move(peer),
       replied = std::move(replied)](const grpc::Status& status) {
        if (!status.ok()) return replied(ErrorOfTask(FromGrpc(status), peer));
        absl::Cord reply = CordOf(flight->response);
        flight->response.Clear();
        replied(std::move(reply));
      });
  return [flight](const absl::Status&) { flight->context.TryCancel(); };
}

absl::Status Peers::Ask(const Call& call, Message& response,
                        Cancellation* cancellation) {
  const auto promise =
      std::make_shared<std::promise<absl::StatusOr<absl::Cord>>>();
  const Abandon abandon =
      Start(call, [promise](absl::StatusOr<absl::Cord> reply) {
        promise->set_value(std::move(reply));
      });
  std::optional<Cancellation::Subscription> on_cancel;
  if (cancellation != nullptr && abandon != nullptr)
    on_cancel.emplace(*cancellation, abandon);
  ASSIGN_OR_RETURN(const absl::Cord reply, promise->get_future().get());
  if (response.ParseFromString(reply)) return absl::OkStatus();
  return ErrorOfTask(absl::InternalError(absl::StrCat(
                         "its reply to ", call.method, " is damaged")),
                     call.task);
}

void Peers::Tell(const std::string& task, std::string_view method,
                 const Message& request) {
  Start({task, method, request, kTellTimeout}, [](const auto&) {});
}

Abandon Peers::Fetch(int64_t step_id, const TransferKey& key,
                     Received received) {
  tf::RecvTensorRequest request;
  request.set_step_id(step_id);
  request.set_rendezvous_key(key.ToString());
  request.set_request_id(RandomId());
  return Start(
      {std::string(TaskOf(key.source)), "RecvTensor", request},
      [&own = own_, received = std::move(received)](
          const absl::StatusOr<absl::Cord>& reply) {
        received(reply.ok() ? ReadTensorReply(*reply, own) : reply.status());
      });
}

Abandon Peers::Join(const std::string& task, Contribution contribution,
                    Received received) {
  proto::Contribution request;
  request.set_graph_key(contribution.graph_key);
  request.set_group_key(contribution.group_key);
  request.set_instance_key(contribution.instance_key);
  request.set_group_size(contribution.group_size);
  request.set_operation(contribution.operation);
  request.set_divides(contribution.divides);
  request.set_member(contribution.member);
  request.set_timeout_seconds(contribution.timeout_seconds);
  request.set_address(cluster()[std::string(TaskOf(contribution.member))]);
  request.set_incarnation(own_.IncarnationOf("/device:CPU:0"));
  if (contribution.value.has_value()) {
    const absl::Status written = own_.tensors.Write(
        contribution.value, contribution.member, *request.mutable_value());
    if (!written.ok()) {
      received(written);
      return nullptr;
    }
  }
  const auto read =
      [&own = own_, task](
          const absl::StatusOr<absl::Cord>& reply) -> absl::StatusOr<Tensor> {
    if (absl::IsUnimplemented(reply.status()))
      return Unimplemented("collective_group_leader is ", task,
                           ", which is not a Stepscope daemon");
    RETURN_IF_ERROR(reply.status());
    tf::TensorProto result;
    if (!result.ParseFromString(*reply))
      return ErrorOfTask(absl::InternalError("its reply is no tensor"), task);
    return own.tensors.Read(result);
  };
  return Start({task, "/stepscope.proto.Collectives/Join", request},
               [read, received = std::move(received)](const auto& reply) {
                 received(read(reply));
               });
}

absl::Status ErrorOfTask(const absl::Status& status, std::string_view task) {
  return WithContext(status, absl::StrCat("task ", task));
}

}  // namespace stepscope
