#include "daemon/inspector/run_messages.h"

#include <utility>

#include "daemon/inspector/server_engine.h"
#include "daemon/transport/large_tensors.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

// With the traces, the result must stay under protobuf's 2 GiB.
constexpr int64_t kMaxReturnedBytes = int64_t{1536} << 20;

absl::StatusOr<Tensor> TakeValue(proto::Feed& feed, Allocator& allocator) {
  tensorflow::TensorProto value = std::move(*feed.mutable_value());
  if (!feed.more_content().empty()) {
    absl::Cord content(value.tensor_content());
    content.Append(feed.more_content());
    value.clear_tensor_content();
    feed.clear_more_content();
    if (Tensor moved = MoveIntoTensor(value, content, allocator);
        moved.has_value())
      return moved;
    // The slower way says what is wrong with the value.
    absl::CopyCordToString(content, value.mutable_tensor_content());
  }
  return TensorFromProto(value, allocator);
}

absl::Status TakeSource(proto::Feed& feed, Allocator& allocator,
                        GivenInput& input) {
  if (feed.has_random_shape()) {
    ASSIGN_OR_RETURN(input.random_shape, ShapeFromProto(feed.random_shape()));
  } else if (feed.has_value()) {
    ASSIGN_OR_RETURN(input.value, TakeValue(feed, allocator));
  }
  return absl::OkStatus();
}

}  // namespace

ModelSource ToModelSource(const proto::ModelSpec& spec) {
  return {.path = spec.path(),
          .choices = {.tags = {spec.tags().begin(), spec.tags().end()},
                      .signature = spec.signature(),
                      .checkpoint = spec.checkpoint()}};
}

absl::StatusOr<std::vector<GivenInput>> TakeInputs(
    google::protobuf::RepeatedPtrField<proto::Feed>& feeds,
    Allocator& allocator) {
  std::vector<GivenInput> inputs;
  for (proto::Feed& feed : feeds) {
    GivenInput input = {.name = feed.name(), .file_name = feed.file_name()};
    const std::string origin = input.file_name.empty()
                                   ? "the given value"
                                   : absl::StrCat("'", input.file_name, "'");
    RETURN_IF_ERROR(WithContext(
        TakeSource(feed, allocator, input),
        absl::StrCat("cannot feed '", input.name, "' with ", origin)));
    inputs.push_back(std::move(input));
  }
  feeds.Clear();
  return inputs;
}

absl::StatusOr<RunSpec> TakeRunSpec(proto::RunModelRequest& request,
                                    Settings settings, Allocator& allocator) {
  const auto& init_nodes = request.model().init_nodes();
  RunSpec spec = {
      .model = ToModelSource(request.model()),
      .step = {.fetches = {request.fetches().begin(), request.fetches().end()},
               .targets = {request.targets().begin(), request.targets().end()},
               .init_nodes = {init_nodes.begin(), init_nodes.end()},
               .refuse_invented_inputs = request.refuse_invented_inputs(),
               .refuse_invented_weights = request.refuse_invented_weights()},
      .settings = std::move(settings),
      .batch_size = request.batch_size()};
  if (spec.batch_size < 0)
    return InvalidArgument("the batch size cannot be negative");
  ASSIGN_OR_RETURN(spec.step.inputs,
                   TakeInputs(*request.mutable_feeds(), allocator));
  if (!request.engine().empty())
    spec.external_engine = ServerEngineFactory(request.engine());
  return spec;
}

absl::Status AddOutputs(const StartedRun& started, proto::RunResult& result) {
  int64_t bytes = 0;
  for (int i = 0; i < std::ssize(started.outputs); ++i) {
    bytes += started.outputs[i].num_bytes();
    if (bytes > kMaxReturnedBytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the outputs take more than the ", kMaxReturnedBytes >> 20,
          " MiB that a run can return; use a smaller batch or fewer fetches"));
    }
    tensorflow::NamedTensorProto& output = *result.add_outputs();
    output.set_name(started.run.outputs(i).name());
    TensorToProto(started.outputs[i], *output.mutable_tensor());
  }
  return absl::OkStatus();
}

}  // namespace stepscope
