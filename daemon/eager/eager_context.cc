#include "daemon/eager/eager_context.h"

#include <algorithm>
#include <utility>

#include "google/protobuf/unknown_field_set.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;
namespace eager = ::tensorflow::eager;

// Where clients of 2019 have `repeated RemoteTensorHandle inputs`.
constexpr int kOldInputsField = 3;

std::string WorkerHandle(int64_t context) {
  return absl::StrCat("eager_", static_cast<uint64_t>(context));
}

template <typename Response>
absl::Status AddShapes(const absl::StatusOr<std::vector<Tensor>>& outputs,
                       Response& response) {
  RETURN_IF_ERROR(outputs.status());
  for (const Tensor& output : *outputs)
    ShapeToProto(output.shape(), *response.add_shape());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<EagerContext>> EagerContext::Create(
    const eager::CreateContextRequest& request, DaemonState& daemon) {
  const auto id = static_cast<int64_t>(request.context_id());
  tf::CreateWorkerSessionRequest worker_request;
  *worker_request.mutable_server_def() = request.server_def();
  // What a client makes then goes when it does.
  worker_request.set_isolate_session_state(true);
  ASSIGN_OR_RETURN(const std::shared_ptr<WorkerSession> worker,
                   WorkerSession::Create(worker_request, daemon));
  const tf::ConfigProto& config = request.server_def().default_session_config();
  ASSIGN_OR_RETURN(Session * session, worker->SessionFor(config));
  RETURN_IF_ERROR(daemon.worker_sessions.Add(WorkerHandle(id), worker,
                                             std::chrono::steady_clock::now()));
  std::shared_ptr<EagerContext> context(
      new EagerContext(id, daemon, worker, *session));
  ASSIGN_OR_RETURN(context->leader_, daemon.CollectiveLeader(config));
  // A client that was told of no leader names itself.
  if (context->leader_.starts_with("/job:localhost/")) {
    ASSIGN_OR_RETURN(context->leader_, daemon.CollectiveLeader({}));
  }
  context->view_ = request.context_view_id();
  RETURN_IF_ERROR(context->SetCluster(request.server_def(),
                                      request.cluster_device_attributes()));
  return context;
}

EagerContext::EagerContext(int64_t id, DaemonState& daemon,
                           std::shared_ptr<WorkerSession> worker,
                           Session& session)
    : id_(id),
      daemon_(daemon),
      worker_(std::move(worker)),
      session_(session),
      step_(daemon.task.steps.Open(id)),
      plans_(session, daemon.allocator) {}

EagerContext::~EagerContext() { Close(); }

void EagerContext::Close() {
  // Its id may be a new context's by the time that it is destroyed.
  if (is_closed_.exchange(true)) return;
  daemon_.worker_sessions.Remove(WorkerHandle(id_)).IgnoreError();
  worker_->Close();
  if (const std::shared_ptr<Master> master = plans_.master()) master->Close();
  step_->Abort(absl::CancelledError("the eager context was closed"));
  daemon_.task.steps.End(id_);
}

absl::Status EagerContext::SetCluster(
    const tf::ServerDef& server,
    const google::protobuf::RepeatedPtrField<tf::DeviceAttributes>& devices) {
  ASSIGN_OR_RETURN(ClusterSpec cluster, ReadClusterDef(server.cluster()));
  if (!cluster.empty()) worker_->peers()->Update(std::move(cluster));
  tf::ConfigProto config = server.default_session_config();
  config.mutable_experimental()->set_collective_group_leader(leader_);
  ASSIGN_OR_RETURN(const std::shared_ptr<Master> master,
                   Master::Create({daemon_.task,
                                   session_,
                                   worker_->peers(),
                                   WorkerHandle(id_),
                                   std::move(config),
                                   leader_,
                                   {devices.begin(), devices.end()},
                                   {.placement = {.soft_placement =
                                                      SoftPlacement::kAnywhere},
                                    .may_fetch_objects = true}}));
  plans_.SetMaster(master);
  return absl::OkStatus();
}

absl::Status EagerContext::Update(const eager::UpdateContextRequest& request) {
  if (request.context_view_id() != view_ + 1)
    return InvalidArgument("the context is at view ", view_.load(),
                           ", so it cannot go to view ",
                           request.context_view_id());
  // Without devices, the cluster is as it was.
  if (!request.cluster_device_attributes().empty())
    RETURN_IF_ERROR(
        SetCluster(request.server_def(), request.cluster_device_attributes()));
  view_ = request.context_view_id();
  return absl::OkStatus();
}

absl::Status EagerContext::Enqueue(const eager::EnqueueRequest& request,
                                   Cancellation& cancellation,
                                   eager::EnqueueResponse& response) {
  absl::Status outcome;
  for (const eager::QueueItem& item : request.queue())
    outcome.Update(Serve(item, cancellation, *response.add_queue_response()));
  return outcome;
}

absl::Status EagerContext::Serve(const eager::QueueItem& item,
                                 Cancellation& cancellation,
                                 eager::QueueResponse& response) {
  const auto keep = [&](int64_t id, absl::FunctionRef<Outputs()> make) {
    handles_.Begin(id);
    Outputs outputs = make();
    handles_.End(id, outputs);
    return outputs;
  };
  const auto read_tensors = [&]() -> Outputs {
    std::vector<Tensor> tensors;
    for (const tf::TensorProto& proto : item.send_tensor().tensors()) {
      ASSIGN_OR_RETURN(tensors.emplace_back(),
                       daemon_.task.tensors.Read(proto));
    }
    return tensors;
  };
  switch (item.item_case()) {
    case eager::QueueItem::kOperation:
      return AddShapes(
          keep(item.operation().id(),
               [&] { return Execute(item.operation(), cancellation); }),
          response);
    case eager::QueueItem::kSendTensor:
      return keep(item.send_tensor().op_id(), read_tensors).status();
    case eager::QueueItem::kSendPackedHandle:
      return keep(item.send_packed_handle().op_id(),
                  [&] {
                    return Unpack(item.send_packed_handle(), cancellation);
                  })
          .status();
    case eager::QueueItem::kHandleToDecref:
      handles_.Release({item.handle_to_decref().op_id(),
                        item.handle_to_decref().output_num()});
      return absl::OkStatus();
    case eager::QueueItem::kRegisterFunction:
      plans_.Register(item.register_function());
      return absl::OkStatus();
    case eager::QueueItem::kRemoveFunction:
      plans_.Remove(item.remove_function().function_name());
      return absl::OkStatus();
    case eager::QueueItem::kCleanupFunction:
      if (item.cleanup_function().step_id() != id_)
        daemon_.task.steps.End(item.cleanup_function().step_id());
      return absl::OkStatus();
    // The stream's earlier items have all been answered, but a GPU may still be
    // working on them.
    case eager::QueueItem::kSyncRemoteExecutorForStream:
      return session_.AwaitGpus();
    case eager::QueueItem::ITEM_NOT_SET:
      break;
  }
  return Unimplemented("a queue item is empty, or of a kind that is not known");
}

// A packed handle stands for one copy on each device, and this task's ops use
// their own.
EagerContext::Outputs EagerContext::Unpack(
    const eager::SendPackedHandleOp& packed, Cancellation& cancellation) {
  std::vector<Tensor> own;
  for (const eager::SendPackedHandleOp::Handle& member : packed.handles()) {
    const bool is_value = member.has_local_handle();
    if (TaskOf(is_value ? member.local_handle().device()
                        : member.remote_handle().device()) != worker_->task())
      continue;
    ASSIGN_OR_RETURN(
        own.emplace_back(),
        is_value ? daemon_.task.tensors.Read(member.local_handle().tensor())
                 : Resolve(member.remote_handle(), cancellation));
  }
  if (own.size() == 1) return own;
  return Unimplemented("a packed handle needs exactly one member on ",
                       worker_->task(), ", but this one has ", own.size());
}

absl::Status EagerContext::RunComponent(
    const eager::RunComponentFunctionRequest& request,
    Cancellation& cancellation, eager::RunComponentFunctionResponse& response) {
  const Operation& operation = request.operation();
  handles_.Begin(operation.id());
  Outputs outputs = Execute(operation, cancellation);
  if (outputs.ok() && std::ssize(*outputs) != request.output_num_size())
    outputs = InvalidArgument("the function has ", outputs->size(),
                              " outputs, but output_num has ",
                              request.output_num_size());
  handles_.End(operation.id(), outputs, request.output_num());
  return AddShapes(outputs, response);
}

absl::Status EagerContext::Wait(const eager::WaitQueueDoneRequest& request,
                                const Cancellation& cancellation) {
  if (request.op_id().empty())
    RETURN_IF_ERROR(handles_.WaitForAll(cancellation));
  for (const int64_t id : request.op_id())
    RETURN_IF_ERROR(handles_.WaitFor(id, cancellation));
  return session_.AwaitGpus();
}

Rendezvous::Setting EagerContext::SettingOf(int64_t step_id,
                                            const SharedStep& step) const {
  return {worker_->task(),        step_id,
          step.mailbox,           daemon_.task.collectives,
          worker_->peers().get(), leader_};
}

EagerContext::Outputs EagerContext::Execute(const Operation& operation,
                                            Cancellation& cancellation) {
  if (operation.name() == "_Send" || operation.name() == "_Recv")
    return Transfer(operation, cancellation);
  const bool is_part = operation.is_component_function();
  const int64_t step_id = is_part ? operation.func_step_id() : id_;
  const std::shared_ptr<SharedStep> step =
      is_part ? daemon_.task.steps.Open(step_id) : step_;
  const Cancellation::Subscription on_abort(
      step->aborted, std::bind_front(&Cancellation::Cancel, &cancellation));
  Outputs outputs = [&]() -> Outputs {
    ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                     InputsOf(operation, cancellation));
    Rendezvous rendezvous(SettingOf(step_id, *step));
    StepOptions options = {.cancellation = &cancellation,
                           .rendezvous = &rendezvous};
    if (!daemon_.recorder.is_recording())
      return plans_.Run(operation, inputs, options);

    tf::RunOptions traced;
    traced.set_trace_level(tf::RunOptions::HARDWARE_TRACE);
    proto::Trace trace;
    options.run_options = &traced;
    options.trace = &trace;
    Outputs results = plans_.Run(operation, inputs, options);
    daemon_.recorder.Add(trace);
    return results;
  }();
  // The function's other parts may be waiting for this one.
  if (!outputs.ok() && step != step_) step->Abort(outputs.status());
  return outputs;
}

// These have a new name each time, so a plan would be wasted on them.
EagerContext::Outputs EagerContext::Transfer(const Operation& operation,
                                             Cancellation& cancellation) {
  const bool sends = operation.name() == "_Send";
  const Outputs inputs = InputsOf(operation, cancellation);
  if (!sends) RETURN_IF_ERROR(inputs.status());
  if (inputs.ok() && inputs->size() != (sends ? 1 : 0))
    return InvalidArgument(operation.name(), " cannot take ", inputs->size(),
                           " inputs");
  ASSIGN_OR_RETURN(Attrs attrs, AttrsOf(operation, daemon_.allocator));
  // Both ops spell their key alike, and a dtype is checked where it is used.
  attrs.Set("tensor_type", DType::kFloat32);
  ASSIGN_OR_RETURN(const BoundNode node,
                   FindOp("_Recv")->schema.Bind(attrs, {}));
  const TransferKey key = TransferKey::OfNode(node.attrs);
  if (!sends) {
    ASSIGN_OR_RETURN(const Tensor value, Receive(key, cancellation));
    return std::vector{value};
  }
  // The reader gets the error of a tensor that failed. Returning it would end
  // the stream, and so fail whatever the client has sent since.
  RETURN_IF_ERROR(step_->mailbox->Put(
      key.ToString(),
      inputs.ok() ? (*inputs)[0].OnHost(daemon_.allocator) : inputs.status()));
  return std::vector<Tensor>();
}

absl::StatusOr<Tensor> EagerContext::Receive(const TransferKey& key,
                                             Cancellation& cancellation) {
  Rendezvous rendezvous(SettingOf(id_, *step_));
  const Cancellation::Subscription on_cancel(
      cancellation, std::bind_front(&Rendezvous::Abort, &rendezvous));
  ASSIGN_OR_RETURN(Tensor value, rendezvous.Receive(key));
  if (value.has_value()) return value;
  return InvalidArgument("the tensor '", key.tensor_name, "' is dead");
}

EagerContext::Outputs EagerContext::InputsOf(const Operation& operation,
                                             Cancellation& cancellation) {
  for (const int64_t id : operation.control_op_ids()) {
    if (id == operation.id())
      return InvalidArgument("operation ", id, " waits for itself");
    RETURN_IF_ERROR(handles_.WaitFor(id, cancellation));
  }
  std::vector<Tensor> inputs;
  for (const Operation::Input& input : operation.op_inputs()) {
    ASSIGN_OR_RETURN(inputs.emplace_back(),
                     input.has_tensor()
                         ? daemon_.task.tensors.Read(input.tensor())
                         : Resolve(input.remote_handle(), cancellation));
  }
  const google::protobuf::UnknownFieldSet& fields = operation.unknown_fields();
  for (int i = 0; i < fields.field_count() && operation.op_inputs().empty();
       ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() != kOldInputsField) continue;
    eager::RemoteTensorHandle handle;
    if (field.type() != google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED ||
        !handle.ParseFromString(field.length_delimited()))
      return InvalidArgument("an input is no RemoteTensorHandle");
    ASSIGN_OR_RETURN(inputs.emplace_back(), Resolve(handle, cancellation));
  }
  return inputs;
}

absl::StatusOr<Tensor> EagerContext::Resolve(
    const eager::RemoteTensorHandle& handle, Cancellation& cancellation) {
  ASSIGN_OR_RETURN(
      const std::optional<Tensor> held,
      handles_.Get({handle.op_id(), handle.output_num()}, cancellation));
  if (held) return *held;

  // A function's input may still be on the task that made it.
  const std::shared_ptr<Master> master = plans_.master();
  const auto home = std::ranges::find(master->other_devices(), handle.device(),
                                      &tf::DeviceAttributes::name);
  if (home == master->other_devices().end())
    return InvalidArgument("there is no tensor for output ",
                           handle.output_num(), " of operation ",
                           handle.op_id(), ": it was released, or never made");
  const TransferKey key = {home->name(), home->incarnation(),
                           session_.devices()[0].name,
                           absl::StrCat("input_", RandomId())};
  eager::EnqueueRequest request;
  request.set_context_id(id_);
  Operation& send = *request.add_queue()->mutable_operation();
  // The client's ids count up from 0.
  send.set_id(-RandomId());
  send.set_name("_Send");
  send.set_device(key.source);
  *send.add_op_inputs()->mutable_remote_handle() = handle;
  auto& attrs = *send.mutable_attrs();
  attrs["T"].set_type(handle.dtype());
  attrs["tensor_name"].set_s(key.tensor_name);
  attrs["send_device"].set_s(key.source);
  attrs["send_device_incarnation"].set_i(static_cast<int64_t>(key.incarnation));
  attrs["recv_device"].set_s(key.destination);
  eager::EnqueueResponse response;
  RETURN_IF_ERROR(
      worker_->peers()->Ask({std::string(TaskOf(key.source)),
                             "/tensorflow.eager.EagerService/Enqueue", request},
                            response, &cancellation));
  return Receive(key, cancellation);
}

}  // namespace stepscope
