#include "daemon/master/client_session.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "daemon/daemon_state.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/graph_def.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/ops/registry.h"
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
    counts.erase("CPU");
  }
  return defaults.ApplyTo(std::move(options));
}

StepSignature SignatureOf(const tf::RunStepRequest& request) {
  StepSignature signature = {
      .fetches = {request.fetch().begin(), request.fetch().end()},
      .targets = {request.target().begin(), request.target().end()}};
  signature.feeds.reserve(request.feed_size());
  for (const tf::NamedTensorProto& feed : request.feed())
    signature.feeds.push_back(feed.name());
  return signature;
}

absl::StatusOr<std::vector<Tensor>> ReadFeeds(const tf::RunStepRequest& request,
                                              Allocator& allocator) {
  std::vector<Tensor> feeds;
  feeds.reserve(request.feed_size());
  for (const tf::NamedTensorProto& feed : request.feed()) {
    absl::StatusOr<Tensor> tensor = TensorFromProto(feed.tensor(), allocator);
    if (!tensor.ok()) {
      return WithContext(tensor.status(),
                         absl::StrCat("the feed '", feed.name(), "'"));
    }
    feeds.push_back(*std::move(tensor));
  }
  return feeds;
}

absl::Status WriteFetches(const tf::RunStepRequest& request,
                          const std::vector<Tensor>& fetched,
                          tf::RunStepResponse& response) {
  // Leaves room for names and shapes.
  int64_t room = std::numeric_limits<int>::max() - (1 << 20);
  for (const Tensor& tensor : fetched) room -= tensor.num_bytes();
  if (room < 0) {
    return absl::ResourceExhaustedError(
        "the fetches exceed the 2 GiB that one call can carry; fetch less");
  }
  for (int index = 0; index < request.fetch_size(); ++index) {
    tf::NamedTensorProto& named = *response.add_tensor();
    named.set_name(request.fetch(index));
    TensorToProto(fetched[index], *named.mutable_tensor());
  }
  return absl::OkStatus();
}

void Describe(const std::string& name, const Tensor& tensor,
              proto::TensorSpec& spec) {
  spec.set_name(name);
  spec.set_dtype(DTypeToProto(tensor.dtype()));
  ShapeToProto(tensor.shape(), *spec.mutable_shape());
}

void DescribeTensors(const tf::RunStepRequest& request,
                     const std::vector<Tensor>& feeds,
                     const std::vector<Tensor>& fetched, proto::Run& run) {
  for (int index = 0; index < request.feed_size(); ++index) {
    proto::InputDescription& input = *run.add_inputs();
    Describe(request.feed(index).name(), feeds[index], *input.mutable_tensor());
    input.set_source("client");
  }
  for (int index = 0; index < request.fetch_size(); ++index)
    Describe(request.fetch(index), fetched[index], *run.add_outputs());
}

}  // namespace

absl::StatusOr<std::shared_ptr<ClientSession>> ClientSession::Create(
    const tf::CreateSessionRequest& request, DaemonState& daemon) {
  std::shared_ptr<ClientSession> created(new ClientSession(daemon));
  ASSIGN_OR_RETURN(created->options_,
                   SessionOptions(request.config(), daemon.defaults));
  Graph graph;
  RETURN_IF_ERROR(ImportGraphDef(request.graph_def(), daemon.allocator, graph));
  const SessionHost host = {.allocator = &daemon.allocator,
                            .shared_resources = &daemon.shared_resources,
                            .files = daemon.allowed_files};
  ASSIGN_OR_RETURN(created->session_,
                   Session::Create(std::move(graph), created->options_, host));
  created->CountOps(request.graph_def());
  return created;
}

ClientSession::~ClientSession() {
  session_.reset();
  daemon_.allocator.ReleaseSpareBlocks();
}

absl::Status ClientSession::Extend(const tf::ExtendSessionRequest& request,
                                   tf::ExtendSessionResponse& response) {
  const std::lock_guard lock(graph_mutex_);
  if (request.current_graph_version() != graph_version_) {
    return absl::AbortedError(absl::StrCat(
        "the session's graph is at version ", graph_version_, ", not ",
        request.current_graph_version(), "; create a new session"));
  }
  RETURN_IF_ERROR(session_->Extend(request.graph_def()));
  CountOps(request.graph_def());
  response.set_new_graph_version(++graph_version_);
  return absl::OkStatus();
}

absl::Status ClientSession::RunStep(const tf::RunStepRequest& request,
                                    Cancellation& cancellation,
                                    tf::RunStepResponse& response) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const PreparedStep> step,
                   session_->Prepare(SignatureOf(request)));
  ASSIGN_OR_RETURN(const std::vector<Tensor> feeds,
                   ReadFeeds(request, daemon_.allocator));
  StepOptions options = {.run_options = &request.options(),
                         .cancellation = &cancellation,
                         .metadata = response.mutable_metadata()};
  if (request.options().trace_level() == tf::RunOptions::NO_TRACE) {
    ASSIGN_OR_RETURN(const std::vector<Tensor> fetched,
                     session_->Run(*step, feeds, options));
    return WriteFetches(request, fetched, response);
  }

  proto::Run run;
  options.cost_graph_if_traced = true;
  options.plan_report = run.mutable_plan();
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(const std::vector<Tensor> fetched,
                   session_->Run(*step, feeds, options));
  proto::TracedStep& traced = *run.add_traced_steps();
  traced.set_step_ms(
      std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  *traced.mutable_metadata() = response.metadata();
  DescribeTensors(request, feeds, fetched, run);
  // The client wants its results, whatever becomes of the history.
  if (const absl::Status stored = Record(request, run); !stored.ok())
    LOG(WARNING) << "a traced step was not stored: " << stored.message();

  if (options_.config().graph_options().build_cost_model() <= 0)
    response.mutable_metadata()->clear_cost_graph();
  return WriteFetches(request, fetched, response);
}

void ClientSession::CountOps(const tf::GraphDef& nodes) {
  for (const tf::NodeDef& node : nodes.node()) ++nodes_by_op_[node.op()];
}

proto::ModelInfo ClientSession::DescribeGraph() const {
  proto::ModelInfo model;
  model.set_format("graphdef");
  const std::lock_guard lock(graph_mutex_);
  for (const auto& [op, nodes] : nodes_by_op_) {
    proto::OpUse& use = *model.add_ops();
    use.set_op(op);
    use.set_nodes(nodes);
    use.set_supported(FindOp(op) != nullptr);
    model.set_nodes(model.nodes() + nodes);
  }
  std::stable_sort(model.mutable_ops()->pointer_begin(),
                   model.mutable_ops()->pointer_end(),
                   [](const proto::OpUse* a, const proto::OpUse* b) {
                     return a->nodes() > b->nodes();
                   });
  return model;
}

absl::Status ClientSession::Record(const tf::RunStepRequest& request,
                                   proto::Run& run) const {
  *run.mutable_model() = DescribeGraph();
  *run.mutable_targets() = request.target();
  *run.mutable_options() = options_;
  *run.mutable_options()->mutable_run_options() = request.options();
  ASSIGN_OR_RETURN(Settings settings, ResolveSettings(run.options()));
  *run.mutable_options_report() = std::move(settings.report);
  run.add_notes(
      "This is one traced step of a TensorFlow client; no untraced step was "
      "timed.");

  proto::RunSummary& summary = *run.mutable_summary();
  summary.set_model_name(absl::StrCat("TensorFlow session ",
                                      request.session_handle().substr(0, 6)));
  summary.set_engine("stepscope");
  for (const SetField& field : ListSetOptions(run.options()))
    summary.add_settings(absl::StrCat(field.path, "=", field.value));
  return daemon_.Record(run);
}

}  // namespace stepscope
