#include "daemon/master/master_session.h"

#include <chrono>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "daemon/master/tensor_messages.h"
#include "daemon/state/daemon_state.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/graph_def.h"
#include "runtime/session/debug_options.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

namespace tf = tensorflow;
using Clock = std::chrono::steady_clock;

absl::StatusOr<proto::Options> SessionOptions(const tf::ConfigProto& config,
                                              const DefaultOptions& defaults) {
  proto::Options options;
  *options.mutable_config() = config;
  // A client that was given no config sends its own machine's counts, and
  // those are no reason to override the daemon's.
  auto& counts = *options.mutable_config()->mutable_device_count();
  if (defaults.Sets("device_count.CPU") && counts.size() == 2 &&
      counts.contains("GPU") && counts.contains("CPU") && counts["CPU"] == 1) {
    if (HasStockDeviceCounts(config)) counts.erase("GPU");
    counts.erase("CPU");
  }
  return defaults.ApplyTo(std::move(options));
}

std::string NameInHistory(const tf::SessionMetadata& metadata,
                          std::string_view handle) {
  if (metadata.name().empty())
    return absl::StrCat("TensorFlow session ", handle.substr(0, 6));
  return metadata.version() == 0
             ? metadata.name()
             : absl::StrCat(metadata.name(), " v", metadata.version());
}

}  // namespace

absl::StatusOr<std::shared_ptr<MasterSession>> MasterSession::Create(
    const tf::CreateSessionRequest& request, std::string_view handle,
    DaemonState& daemon, Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const proto::Options options,
                   SessionOptions(request.config(), daemon.defaults));
  ASSIGN_OR_RETURN(const Membership membership,
                   MembershipOf(request, options.config(), daemon.task));
  const OptionsFrom from = membership.cluster.empty()
                               ? OptionsFrom::kTensorFlowClient
                               : OptionsFrom::kClusterClient;
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(options, from));
  std::shared_ptr<MasterSession> created(
      new MasterSession(
          daemon,
          NameInHistory(request.config().experimental().session_metadata(),
                        handle),
          from),
      [&daemon](const MasterSession* session) {
        delete session;
        daemon.allocator.ReleaseSpareBlocks();
      });
  Graph graph;
  RETURN_IF_ERROR(ImportGraphDef(request.graph_def(), daemon.allocator, graph));
  ASSIGN_OR_RETURN(
      created->session_,
      Session::Create(std::move(graph), settings,
                      {.allocator = &daemon.allocator,
                       .task = membership.task,
                       .shared_resources = &daemon.shared_resources,
                       .files = daemon.allowed_files}));
  created->history_.CountOps(request.graph_def());
  if (membership.cluster.empty()) return created;
  ASSIGN_OR_RETURN(
      created->cluster_,
      ClusterWorkers::Open(membership, std::string(handle), daemon.task,
                           *created->session_, cancellation));
  created->cluster_->Extend(request.graph_def());
  return created;
}

absl::Span<const tf::DeviceAttributes> MasterSession::other_devices() const {
  if (cluster_ == nullptr) return {};
  return cluster_->master().other_devices();
}

void MasterSession::Close() {
  if (cluster_ != nullptr) cluster_->master().Close();
  session_->Close();
}

absl::Status MasterSession::Extend(const tf::ExtendSessionRequest& request,
                                   tf::ExtendSessionResponse& response) {
  const std::lock_guard lock(version_mutex_);
  if (request.current_graph_version() != graph_version_) {
    return absl::AbortedError(absl::StrCat(
        "the session's graph is at version ", graph_version_, ", not ",
        request.current_graph_version(), "; create a new session"));
  }
  RETURN_IF_ERROR(session_->Extend(request.graph_def()));
  if (cluster_ != nullptr) cluster_->Extend(request.graph_def());
  history_.CountOps(request.graph_def());
  response.set_new_graph_version(++graph_version_);
  return absl::OkStatus();
}

absl::Status MasterSession::RunStep(const ParsedStepRequest& parsed,
                                    Cancellation& cancellation,
                                    tf::RunStepResponse& response) {
  const tf::RunStepRequest& request = parsed.message;
  RETURN_IF_ERROR(requests_.Admit(request.request_id()));
  if (!request.partial_run_handle().empty())
    return ContinuePartialRun(parsed, cancellation, response);
  Callable callable{SignatureOf(request)};
  if (request.has_options())
    *callable.options.mutable_run_options() = request.options();
  RETURN_IF_ERROR(Prepare(callable));
  ASSIGN_OR_RETURN(const std::vector<Tensor> feeds,
                   ReadFeeds(parsed, daemon_.allocator));
  ASSIGN_OR_RETURN(
      const std::vector<Tensor> fetched,
      Run(callable, feeds, cancellation, *response.mutable_metadata()));
  return WriteFetches(request, fetched, response);
}

absl::Status MasterSession::SetUpPartialRun(
    const tf::PartialRunSetupRequest& request,
    tf::PartialRunSetupResponse& response) {
  RETURN_IF_ERROR(requests_.Admit(request.request_id()));
  Callable callable{SignatureOf(request)};
  callable.signature.is_partial = true;
  RETURN_IF_ERROR(Prepare(callable));
  ASSIGN_OR_RETURN(std::shared_ptr<PartialRun> run,
                   callable.plan->StartPartialRun());
  ASSIGN_OR_RETURN(const int64_t handle, partial_runs_.Add(std::move(run)));
  response.set_partial_run_handle(absl::StrCat(handle));
  return absl::OkStatus();
}

absl::Status MasterSession::ContinuePartialRun(const ParsedStepRequest& parsed,
                                               Cancellation& cancellation,
                                               tf::RunStepResponse& response) {
  const tf::RunStepRequest& request = parsed.message;
  int64_t handle = 0;
  if (!absl::SimpleAtoi(request.partial_run_handle(), &handle))
    return InvalidArgument("'", request.partial_run_handle(),
                           "' is not the handle of a partial run");
  ASSIGN_OR_RETURN(const std::shared_ptr<PartialRun> run,
                   partial_runs_.Find(handle));
  ASSIGN_OR_RETURN(const std::vector<Tensor> feeds,
                   ReadFeeds(parsed, daemon_.allocator));
  const absl::StatusOr<std::vector<Tensor>> fetched =
      run->Continue(SignatureOf(request), feeds, cancellation);
  // Another call may have removed it.
  if (run->is_over()) partial_runs_.Remove(handle).IgnoreError();
  RETURN_IF_ERROR(fetched.status());
  return WriteFetches(request, *fetched, response);
}

absl::Status MasterSession::MakeCallable(const tf::MakeCallableRequest& request,
                                         tf::MakeCallableResponse& response) {
  RETURN_IF_ERROR(requests_.Admit(request.request_id()));
  const tf::CallableOptions& options = request.options();
  if (!options.feed_devices().empty() || !options.fetch_devices().empty())
    return Unimplemented(
        "feed_devices and fetch_devices cannot work over gRPC, where every "
        "tensor is in main memory");
  const auto callable =
      std::make_shared<Callable>(SignatureOf(options), options);
  for (const tf::TensorConnection& connection : options.tensor_connection())
    callable->signature.connections.push_back(
        {connection.from_tensor(), connection.to_tensor()});
  RETURN_IF_ERROR(Prepare(*callable));
  ASSIGN_OR_RETURN(const int64_t handle, callables_.Add(callable));
  response.set_handle(handle);
  return absl::OkStatus();
}

absl::Status MasterSession::RunCallable(const ParsedCallableRequest& parsed,
                                        Cancellation& cancellation,
                                        tf::RunCallableResponse& response) {
  const tf::RunCallableRequest& request = parsed.message;
  RETURN_IF_ERROR(requests_.Admit(request.request_id()));
  ASSIGN_OR_RETURN(const std::shared_ptr<const Callable> callable,
                   callables_.Find(request.handle()));
  ASSIGN_OR_RETURN(
      const std::vector<Tensor> feeds,
      ReadFeeds(parsed, callable->signature.feeds, daemon_.allocator));
  for (int i = 0; i < std::ssize(feeds); ++i) {
    const DType wanted = callable->plan->FeedType(i);
    // The code is TensorFlow's.
    if (wanted != DType::kInvalid && wanted != feeds[i].dtype())
      return absl::InternalError(
          absl::StrCat("the feed '", callable->signature.feeds[i], "' takes ",
                       wanted, ", but was given ", feeds[i].dtype()));
  }
  ASSIGN_OR_RETURN(
      const std::vector<Tensor> fetched,
      Run(*callable, feeds, cancellation, *response.mutable_metadata()));
  return WriteFetches(fetched, response);
}

absl::Status MasterSession::Prepare(Callable& callable) {
  ASSIGN_OR_RETURN(callable.signature.watches,
                   ReadWatches(callable.options.run_options().debug_options()));
  if (cluster_ == nullptr) {
    ASSIGN_OR_RETURN(callable.plan, session_->Prepare(callable.signature));
  } else {
    ASSIGN_OR_RETURN(
        callable.plan,
        cluster_->Prepare(callable.signature, callable.options.run_options()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> MasterSession::Run(
    const Callable& callable, absl::Span<const Tensor> feeds,
    Cancellation& cancellation, tf::RunMetadata& metadata) {
  const Settings& settings = session_->settings();
  const tf::RunOptions& asked = callable.options.run_options();
  const bool asks_for_trace = asked.trace_level() > tf::RunOptions::NO_TRACE;
  const int64_t period = settings.timeline_period;
  const bool is_traced =
      (period > 0 && ++steps_ % period == 0) || asks_for_trace;
  const bool is_watched = !callable.signature.watches.empty();
  if (settings.session_metadata)
    *metadata.mutable_session_metadata() = *settings.session_metadata;
  StepOptions options = {.run_options = &asked,
                         .cancellation = &cancellation,
                         .metadata = &metadata};
  if (!is_traced && !is_watched) return callable.plan->Run(feeds, options);

  proto::Run run;
  *run.mutable_options() = settings.options;
  *run.mutable_options()->mutable_callable() = callable.options;
  run.mutable_options()->mutable_callable()->clear_run_options();
  *run.mutable_options()->mutable_run_options() = asked;
  RETURN_IF_ERROR(session_->WithGraph([&](const Graph& graph) {
    PinTargets targets(devices(), &graph);
    for (const tf::DeviceAttributes& device : other_devices())
      targets.devices.push_back(device.name());
    return history_.Report(targets, run);
  }));
  tf::RunOptions actual = asked;
  if (is_traced && !asks_for_trace)
    actual.set_trace_level(tf::RunOptions::FULL_TRACE);
  options.run_options = &actual;
  options.omits_step_stats = !asks_for_trace;
  if (is_traced) {
    options.trace = run.mutable_trace();
    options.plan_report = run.mutable_plan();
  }
  std::chrono::nanoseconds import_time(0);
  options.trace_import_time = &import_time;
  if (is_watched) options.watched = run.mutable_watched();

  const Clock::time_point start = Clock::now();
  absl::StatusOr<std::vector<Tensor>> fetched =
      callable.plan->Run(feeds, options);
  if (!fetched.ok()) {
    run.clear_trace();
    // What was seen may be why it failed.
    run.add_notes(absl::StrCat("The step failed: ",
                               absl::CHexEscape(fetched.status().message())));
    if (is_watched)
      history_.Store(callable.signature, feeds, {}, std::move(run));
    return fetched;
  }
  if (is_traced) {
    proto::TracedStep& traced = *run.add_traced_steps();
    traced.set_step_ms(std::chrono::duration<double, std::milli>(
                           Clock::now() - start - import_time)
                           .count());
    *traced.mutable_metadata()->mutable_partition_graphs() =
        metadata.partition_graphs();
    if (metadata.has_session_metadata())
      *traced.mutable_metadata()->mutable_session_metadata() =
          metadata.session_metadata();
  }
  history_.Store(callable.signature, feeds, *fetched, std::move(run));
  return fetched;
}

}  // namespace stepscope
