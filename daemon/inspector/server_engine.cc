#include "daemon/inspector/server_engine.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "daemon/transport/channel_arguments.h"
#include "daemon/transport/grpc_status.h"
#include "proto/tensorflow/master_service.grpc.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/options/option_paths.h"

namespace stepscope {
namespace {

using Stub = tensorflow::MasterService::Stub;

constexpr std::string_view kFixedAtStart =
    "a TensorFlow server takes this only from the config that it starts with";
constexpr std::string_view kUnread = "a TensorFlow server does not read this";

// Each covers the fields below it too.
constexpr std::pair<std::string_view, std::string_view> kIgnoredByServers[] = {
    {"device_count", kFixedAtStart},
    {"intra_op_parallelism_threads", kFixedAtStart},
    {"inter_op_parallelism_threads", kFixedAtStart},
    {"gpu_options", kFixedAtStart},
    {"placement_period", kUnread},
    {"graph_options.infer_shapes", kUnread},
    {"graph_options.place_pruned_graph", kUnread},
    {"run_options.inter_op_thread_pool", kUnread},
    {"stepscope", "it is a switch of our own runtime"},
};

class ServerEngine final : public Engine {
 public:
  ServerEngine(const std::string& target, std::string_view address,
               Allocator& allocator, Cancellation& cancellation)
      : target_(target), allocator_(allocator), cancellation_(cancellation) {
    stub_ = tensorflow::MasterService::NewStub(grpc::CreateCustomChannel(
        absl::StrCat("dns:///", address), grpc::InsecureChannelCredentials(),
        DirectChannelArguments()));
  }

  ~ServerEngine() override {
    if (handle_.empty()) return;
    tensorflow::CloseSessionRequest request;
    request.set_session_handle(handle_);
    tensorflow::CloseSessionResponse response;
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() +
                         std::chrono::seconds(5));
    std::ignore = stub_->CloseSession(&context, request, &response);
  }

  absl::Status Create(const tensorflow::CreateSessionRequest& request) {
    tensorflow::CreateSessionResponse response;
    RETURN_IF_ERROR(Call(&Stub::CreateSession, request, response));
    handle_ = response.session_handle();
    return absl::OkStatus();
  }

  absl::Status Plan(const StepSignature& signature) override {
    signature_ = signature;
    if (signature.connections.empty()) return absl::OkStatus();
    return Unimplemented(
        "tensor_connection needs our own runtime; leave out --engine");
  }

  absl::Span<const Device> devices() const override { return {}; }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                          const StepOptions& options) override {
    tensorflow::RunStepRequest request = Request(signature_, feeds);
    tensorflow::RunOptions& asked = *request.mutable_options();
    if (options.run_options != nullptr) asked = *options.run_options;
    // A server gives step stats at no lower level.
    if (asked.trace_level() != tensorflow::RunOptions::NO_TRACE)
      asked.set_trace_level(tensorflow::RunOptions::FULL_TRACE);
    // They are the only account of the graph that it ran.
    const bool borrows_graphs =
        options.plan_report != nullptr && !asked.output_partition_graphs();
    if (borrows_graphs) asked.set_output_partition_graphs(true);

    tensorflow::RunStepResponse response;
    RETURN_IF_ERROR(Call(&Stub::RunStep, request, response));
    if (options.metadata != nullptr) {
      options.metadata->Swap(response.mutable_metadata());
      if (borrows_graphs) DropAttributes(*options.metadata);
    }
    return Fetches(response);
  }

  absl::Status RunOnce(const StepSignature& signature,
                       absl::Span<const Tensor> feeds) override {
    tensorflow::RunStepResponse response;
    return Call(&Stub::RunStep, Request(signature, feeds), response);
  }

 private:
  template <typename Request, typename Response>
  absl::Status Call(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                 const Request&, Response*),
                    const Request& request, Response& response) {
    grpc::ClientContext context;
    const Cancellation::Subscription subscription(
        cancellation_,
        [&context](const absl::Status&) { context.TryCancel(); });
    const absl::Status status =
        FromGrpc((*stub_.*method)(&context, request, &response));
    // To our clients, UNAVAILABLE would mean that this daemon is gone.
    if (absl::IsUnavailable(status)) {
      return FailedPrecondition("no TensorFlow server answers at ", target_,
                                " (", status.message(), ")");
    }
    return WithContext(status, target_);
  }

  tensorflow::RunStepRequest Request(const StepSignature& signature,
                                     absl::Span<const Tensor> feeds) const {
    tensorflow::RunStepRequest request;
    request.set_session_handle(handle_);
    for (size_t i = 0; i < feeds.size(); ++i) {
      tensorflow::NamedTensorProto& feed = *request.add_feed();
      feed.set_name(signature.feeds[i]);
      TensorToProto(feeds[i], *feed.mutable_tensor());
    }
    for (const std::string& fetch : signature.fetches) request.add_fetch(fetch);
    for (const std::string& target : signature.targets)
      request.add_target(target);
    return request;
  }

  // A server answers in any order.
  absl::StatusOr<std::vector<Tensor>> Fetches(
      const tensorflow::RunStepResponse& response) const {
    std::vector<Tensor> fetches;
    for (const std::string& name : signature_.fetches) {
      const auto found = std::ranges::find(response.tensor(), name,
                                           &tensorflow::NamedTensorProto::name);
      if (found == response.tensor().end())
        return absl::InternalError(
            absl::StrCat(target_, " did not send '", name, "'"));
      ASSIGN_OR_RETURN(fetches.emplace_back(),
                       TensorFromProto(found->tensor(), allocator_));
    }
    return fetches;
  }

  // They hold the model's weights.
  static void DropAttributes(tensorflow::RunMetadata& metadata) {
    for (tensorflow::GraphDef& graph : *metadata.mutable_partition_graphs()) {
      graph.clear_library();
      for (tensorflow::NodeDef& node : *graph.mutable_node()) node.clear_attr();
    }
  }

  const std::string target_;
  Allocator& allocator_;
  Cancellation& cancellation_;
  std::unique_ptr<Stub> stub_;
  std::string handle_;
  StepSignature signature_;
};

absl::StatusOr<std::unique_ptr<Engine>> OpenServerEngine(
    const std::string& target, std::string_view graph_def,
    const proto::Options& options, Allocator& allocator,
    Cancellation& cancellation) {
  std::string_view address = target;
  if (!absl::ConsumePrefix(&address, "grpc://") ||
      !absl::StrContains(address, ':'))
    return InvalidArgument("the engine must be grpc://HOST:PORT, not '", target,
                           "'");
  tensorflow::CreateSessionRequest request;
  if (!request.mutable_graph_def()->ParseFromString(graph_def))
    return InvalidArgument("the graph is too large to send to ", target);
  request.set_target(target);
  tensorflow::ConfigProto& config = *request.mutable_config() =
      options.config();
  if (std::ranges::count(options.set_paths(), "allow_soft_placement") == 0)
    config.set_allow_soft_placement(true);
  if (std::ranges::count(options.set_paths(), "isolate_session_state") == 0)
    config.set_isolate_session_state(true);
  auto session =
      std::make_unique<ServerEngine>(target, address, allocator, cancellation);
  RETURN_IF_ERROR(session->Create(request));
  return session;
}

// What a TensorFlow 2.19 server does with each field that is set.
proto::OptionsReport ServerOutcomes(const proto::Options& options) {
  proto::OptionsReport report;
  for (const auto& [path, value] : ListSetOptions(options)) {
    proto::OptionOutcome& outcome = *report.add_verdicts();
    outcome.set_field(path);
    outcome.set_value(value);
    outcome.set_status(proto::OptionOutcome::HONOURED);
    outcome.set_reason(
        "sent to the server, which does not say what it did with it");
    for (const auto& [ignored, reason] : kIgnoredByServers) {
      if (path != ignored && !path.starts_with(absl::StrCat(ignored, ".")))
        continue;
      outcome.set_status(proto::OptionOutcome::NO_EFFECT);
      outcome.set_reason(reason);
    }
    if (path == "run_options.trace_level" && value != "NO_TRACE" &&
        value != "FULL_TRACE") {
      outcome.set_status(proto::OptionOutcome::ADJUSTED);
      outcome.set_reason("a TensorFlow server traces only at FULL_TRACE");
    }
  }
  return report;
}

class Factory final : public EngineFactory {
 public:
  explicit Factory(std::string target) : target_(std::move(target)) {}

  std::string name() const override { return target_; }
  proto::OptionsReport Check(const proto::Options& options) const override {
    return ServerOutcomes(options);
  }
  absl::StatusOr<std::unique_ptr<Engine>> Open(
      std::string_view graph_def, const proto::Options& options,
      Allocator& allocator, Cancellation& cancellation) const override {
    return OpenServerEngine(target_, graph_def, options, allocator,
                            cancellation);
  }

 private:
  const std::string target_;
};

}  // namespace

std::shared_ptr<const EngineFactory> ServerEngineFactory(std::string target) {
  return std::make_shared<Factory>(std::move(target));
}

}  // namespace stepscope
