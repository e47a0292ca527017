#include "daemon/worker/worker_session.h"

#include <future>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "daemon/transport/node_tag.h"
#include "google/protobuf/text_format.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/graph_def.h"
#include "runtime/passes/tasks/split_tasks.h"
#include "runtime/session/debug_options.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

// Each has thread pools of its own.
constexpr size_t kMaxConfigs = 16;

}  // namespace

// A partial run, which goes on between the calls that feed it.
struct WorkerSession::Background {
  ~Background() {
    step.Abort(absl::CancelledError("the partial run was dropped"));
  }

  SharedStep& step;
  std::shared_ptr<WorkerSession> session;
  // Last, since its destructor waits for the thread.
  std::shared_future<absl::Status> outcome;
};

absl::StatusOr<std::shared_ptr<WorkerSession>> WorkerSession::Create(
    const tf::CreateWorkerSessionRequest& request, DaemonState& daemon) {
  std::shared_ptr<WorkerSession> created(
      new WorkerSession(daemon), [&daemon](const WorkerSession* session) {
        delete session;
        daemon.allocator.ReleaseSpareBlocks();
      });
  const tf::ServerDef& server = request.server_def();
  const bool has_cluster = !server.cluster().job().empty();
  ASSIGN_OR_RETURN(ClusterSpec cluster, has_cluster
                                            ? ReadClusterDef(server.cluster())
                                            : daemon.task.cluster);
  created->task_ = has_cluster
                       ? TaskName(server.job_name(), server.task_index())
                       : daemon.task.name;
  if (has_cluster && !cluster.contains(created->task_))
    return InvalidArgument("the request's cluster has no ", created->task_);
  created->peers_ = std::make_shared<Peers>(std::move(cluster), daemon.task);
  created->master_task_ = request.master_task();
  created->master_incarnation_ = request.master_incarnation();
  if (has_cluster || request.isolate_session_state())
    created->isolated_ = std::make_unique<ResourceStore>();
  return created;
}

bool WorkerSession::IsOutlivedBy(
    const tf::CreateWorkerSessionRequest& request) const {
  return master_incarnation_ != 0 && request.master_incarnation() != 0 &&
         master_incarnation_ != request.master_incarnation() &&
         master_task_ == request.master_task();
}

absl::StatusOr<Session*> WorkerSession::SessionFor(tf::ConfigProto config) {
  config.clear_device_count();
  config.clear_device_filters();
  config.clear_gpu_options();
  // These are the master's affair.
  config.clear_cluster_def();
  config.clear_isolate_session_state();
  config.clear_operation_timeout_in_ms();
  config.clear_placement_period();
  config.mutable_graph_options()->clear_build_cost_model();

  // Unlike the binary form, this lists a map in order.
  std::string key;
  if (!google::protobuf::TextFormat::PrintToString(config, &key))
    return InvalidArgument("the config cannot be read");
  const std::lock_guard lock(mutex_);
  if (const auto found = sessions_.find(key); found != sessions_.end())
    return found->second.get();
  if (sessions_.size() == kMaxConfigs)
    return absl::ResourceExhaustedError(absl::StrCat(
        "the graphs of a session have at most ", kMaxConfigs, " configs"));
  proto::Options options;
  *options.mutable_config() = std::move(config);
  ASSIGN_OR_RETURN(options, daemon_.defaults.ApplyTo(std::move(options)));
  ASSIGN_OR_RETURN(
      std::unique_ptr<Session> session,
      Session::Create(
          {}, options,
          {.allocator = &daemon_.allocator,
           .task = task_,
           .shared_resources = isolated_ != nullptr ? isolated_.get()
                                                    : &daemon_.shared_resources,
           .files = daemon_.allowed_files}));
  return (sessions_[key] = std::move(session)).get();
}

absl::Status WorkerSession::Register(const tf::RegisterGraphRequest& request,
                                     tf::RegisterGraphResponse& response) {
  tf::ConfigProto config = request.config_proto();
  *config.mutable_graph_options() = request.graph_options();
  auto registered = std::make_shared<Registered>();
  ASSIGN_OR_RETURN(registered->leader, daemon_.CollectiveLeader(config));
  registered->collective_graph_key = request.collective_graph_key();
  ASSIGN_OR_RETURN(Session * session, SessionFor(std::move(config)));

  Graph graph;
  RETURN_IF_ERROR(
      ImportGraphDef(request.graph_def(), daemon_.allocator, graph));
  if (graph.size() == 0) graph.Add({.name = "_step", .op = "NoOp"});
  StepSignature signature = {.targets = EndsOf(graph)};
  ASSIGN_OR_RETURN(signature.watches, ReadWatches(request.debug_options()));
  ASSIGN_OR_RETURN(registered->plan,
                   session->PrepareGuest(std::move(graph), signature));
  ASSIGN_OR_RETURN(const int64_t handle, graphs_.Add(std::move(registered)));
  response.set_graph_handle(absl::StrCat(handle));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const WorkerSession::Registered>>
WorkerSession::Find(const std::string& handle) const {
  if (int64_t number = 0; absl::SimpleAtoi(handle, &number)) {
    if (auto found = graphs_.Find(number); found.ok()) return found;
  }
  // The code is TensorFlow's.
  return absl::AbortedError(
      absl::StrCat("the session has no graph '", handle, "'"));
}

absl::Status WorkerSession::Deregister(const std::string& handle) {
  RETURN_IF_ERROR(Find(handle).status());
  return graphs_.Remove(std::stoll(handle));
}

absl::Status WorkerSession::Run(const tf::RunGraphRequest& request,
                                Cancellation& cancellation,
                                tf::RunGraphResponse& response) {
  RETURN_IF_ERROR(requests_.Admit(request.request_id()));
  const std::shared_ptr<SharedStep> step =
      daemon_.task.steps.Open(request.step_id());
  const Cancellation::Subscription on_cancel(
      cancellation, std::bind_front(&SharedStep::Abort, step.get()));
  absl::Status status = RunPart(request, *step, response);
  if (!status.ok()) step->Abort(status);
  return status;
}

absl::Status WorkerSession::RunPart(const tf::RunGraphRequest& request,
                                    SharedStep& step,
                                    tf::RunGraphResponse& response) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const Registered> graph,
                   Find(request.graph_handle()));
  // The master's own feeds and fetches are transfers like the others.
  Task& task = daemon_.task;
  Rendezvous client({task_, request.step_id(), step.mailbox, task.collectives});
  for (const tf::NamedTensorProto& feed : request.send()) {
    ASSIGN_OR_RETURN(const TransferKey key, TransferKey::Parse(feed.name()));
    ASSIGN_OR_RETURN(Tensor value, task.tensors.Read(feed.tensor()));
    RETURN_IF_ERROR(client.Send(key, std::move(value)));
  }

  std::shared_future<absl::Status> outcome;
  if (!request.is_partial()) {
    RETURN_IF_ERROR(Execute(*graph, request.step_id(), request.exec_opts(),
                            step, response));
  } else
    try {
      const std::lock_guard lock(step.mutex);
      const auto run = [this, graph, id = request.step_id(), &step] {
        tf::RunGraphResponse ignored;
        return Execute(*graph, id, {}, step, ignored);
      };
      if (step.partial_run == nullptr)
        step.partial_run = std::make_shared<Background>(
            step, shared_from_this(), std::async(std::launch::async, run));
      outcome = static_cast<Background*>(step.partial_run.get())->outcome;
    } catch (const std::system_error&) {
      return absl::ResourceExhaustedError(
          "the system has no thread left for a partial run");
    }

  for (const std::string& name : request.recv_key()) {
    ASSIGN_OR_RETURN(const TransferKey key, TransferKey::Parse(name));
    ASSIGN_OR_RETURN(const Tensor value, client.Receive(key));
    if (!value.has_value())
      return InvalidArgument("'", key.tensor_name,
                             "' is on a branch that was not taken");
    tf::NamedTensorProto& fetched = *response.add_recv();
    fetched.set_name(name);
    RETURN_IF_ERROR(
        task.tensors.Write(value, key.source, *fetched.mutable_tensor()));
  }
  return request.is_partial() && request.is_last_partial_run()
             ? outcome.get()
             : absl::OkStatus();
}

absl::Status WorkerSession::Execute(const Registered& graph, int64_t step_id,
                                    const tf::ExecutorOpts& records,
                                    SharedStep& step,
                                    tf::RunGraphResponse& response) {
  Rendezvous rendezvous(
      {task_, step_id, step.mailbox, daemon_.task.collectives, peers_.get(),
       graph.leader, graph.collective_graph_key,
       records.record_timeline() || daemon_.transfer_loggers > 0});
  tf::RunOptions options;
  if (records.record_costs())
    options.set_trace_level(tf::RunOptions::SOFTWARE_TRACE);
  if (records.record_timeline())
    options.set_trace_level(tf::RunOptions::FULL_TRACE);
  options.set_output_partition_graphs(records.record_partition_graphs());
  options.set_report_tensor_allocations_upon_oom(
      records.report_tensor_allocations_upon_oom());
  tf::RunMetadata metadata;
  const absl::Status status =
      TagNode(graph.plan
                  ->Run({}, {.run_options = &options,
                             .cancellation = &step.aborted,
                             .metadata = &metadata,
                             .traced_costs = records.record_costs()
                                                 ? response.mutable_cost_graph()
                                                 : nullptr,
                             .rendezvous = &rendezvous})
                  .status());
  if (!status.ok()) step.Abort(status);
  if (records.record_timeline())
    response.mutable_step_stats()->Swap(metadata.mutable_step_stats());
  response.mutable_partition_graph()->Swap(metadata.mutable_partition_graphs());
  return status;
}

void WorkerSession::Close() {
  const std::lock_guard lock(mutex_);
  for (const auto& [config, session] : sessions_) session->Close();
}

}  // namespace stepscope
