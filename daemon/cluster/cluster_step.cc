#include "daemon/cluster/cluster_step.h"

#include <utility>

#include "absl/time/clock.h"
#include "daemon/cluster/task_traces.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

constexpr std::chrono::seconds kLoggingTimeout(10);

int64_t NowMicros() { return absl::ToUnixMicros(absl::Now()); }

}  // namespace

ClusterStep::ClusterStep(const RemoteGraphs& graphs, Task& task,
                         const tf::ExecutorOpts& records)
    : graphs_(graphs),
      task_(task),
      is_traced_(records.record_timeline()),
      step_(task.steps.Open(id_)),
      rendezvous_({graphs.own_task, id_, step_->mailbox, task.collectives,
                   graphs.peers.get(), graphs.leader,
                   graphs.collective_graph_key, is_traced_}),
      parts_(graphs.graph_handles.size()) {
  // A stock server records transfers only while it is asked to. If it is down,
  // the step will say so.
  tf::LoggingRequest enable;
  enable.set_enable_rpc_logging(true);
  for (const auto& [name, handle] : graphs.graph_handles) {
    if (tf::LoggingResponse ignored; is_traced_)
      graphs.peers->Ask({name, "Logging", enable, kLoggingTimeout}, ignored)
          .IgnoreError();
  }

  tf::RunGraphRequest request;
  request.set_session_handle(graphs.session_handle);
  request.set_create_worker_session_called(true);
  request.set_step_id(id_);
  request.set_store_errors_in_response_body(true);
  *request.mutable_exec_opts() = records;
  for (size_t next = 0; const auto& [name, handle] : graphs.graph_handles) {
    Part& part = parts_[next++];
    part.task = name;
    part.asked_micros = NowMicros();
    request.set_graph_handle(handle);
    request.set_request_id(RandomId());
    part.abandon = graphs.peers->Start(
        {name, "RunGraph", request},
        [this, &part](const auto& reply) { Answer(part, reply); });
  }
}

ClusterStep::~ClusterStep() {
  Finish(absl::CancelledError("the step was dropped")).IgnoreError();
  task_.steps.End(id_);
  tf::LoggingRequest disable;
  disable.set_disable_rpc_logging(true);
  tf::CleanupGraphRequest cleanup;
  cleanup.set_step_id(id_);
  for (const Part& part : parts_) {
    if (is_traced_) graphs_.peers->Tell(part.task, "Logging", disable);
    graphs_.peers->Tell(part.task, "CleanupGraph", cleanup);
  }
}

void ClusterStep::Answer(Part& part, const absl::StatusOr<absl::Cord>& reply) {
  part.answered_micros = NowMicros();
  absl::Status status = reply.status();
  if (reply.ok()) {
    const tf::RunGraphResponse& response = part.response;
    status = ErrorOfTask(
        part.response.ParseFromString(*reply)
            ? absl::Status(
                  static_cast<absl::StatusCode>(response.status_code()),
                  response.status_error_message())
            : absl::InternalError("its reply to RunGraph is damaged"),
        part.task);
  }
  if (!status.ok()) Abort(status);
  const std::lock_guard lock(mutex_);
  ++answers_;
  answered_.notify_all();
}

absl::Status ClusterStep::Finish(const absl::Status& own) {
  if (!own.ok()) {
    // This comes first, so that no peer's echo of it is taken for the cause.
    step_->aborted.Cancel(own);
    Abort(own);
  }
  const Cancellation::Subscription on_abort(step_->aborted,
                                            [this](const absl::Status& reason) {
                                              for (const Part& part : parts_) {
                                                if (part.abandon != nullptr)
                                                  part.abandon(reason);
                                              }
                                            });
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [this] { return answers_ == parts_.size(); });
  return step_->aborted.status();
}

void ClusterStep::AddRecords(const StepOptions& options) {
  tf::RunMetadata* metadata = options.metadata;
  const bool gives_stats = is_traced_ && metadata != nullptr;
  if (gives_stats)
    AddArrivals(step_->mailbox->TakeLog(), *metadata->mutable_step_stats());
  for (Part& part : parts_) {
    if (options.traced_costs != nullptr)
      AddCostGraph(part.response.cost_graph(), *options.traced_costs);
    if (metadata == nullptr) continue;
    if (gives_stats) AddStepStats(part, *metadata->mutable_step_stats());
    if (metadata->has_cost_graph())
      AddCostGraph(part.response.cost_graph(), *metadata->mutable_cost_graph());
    metadata->mutable_partition_graphs()->MergeFrom(
        part.response.partition_graph());
  }
}

void ClusterStep::AddStepStats(Part& part, tf::StepStats& stats) const {
  tf::LoggingRequest request;
  request.add_fetch_step_id(id_);
  tf::LoggingResponse logs;
  // The step has succeeded, with or without its transfers.
  graphs_.peers->Ask({part.task, "Logging", request, kLoggingTimeout}, logs)
      .IgnoreError();
  tf::StepStats transfers;
  for (const tf::LabeledStepStats& log : logs.step())
    transfers.MergeFrom(log.step_stats());
  CorrectClock(part.asked_micros, part.answered_micros,
               *part.response.mutable_step_stats(), transfers);
  stats.MergeFrom(part.response.step_stats());
  stats.MergeFrom(transfers);
}

}  // namespace stepscope
