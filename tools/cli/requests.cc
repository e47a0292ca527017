#include "tools/cli/requests.h"

#include <algorithm>
#include <filesystem>

#include "daemon/client/file_feed.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/options/option_paths.h"
#include "runtime/options/options_file.h"
#include "tools/cli/printable.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

// Enough steps to fill the caches, and for a steady median of each node's time.
// A profile with fewer timed steps caps both counts at that number.
constexpr int kWarmupSteps = 5;
constexpr int kTracedSteps = 20;

// A proto's strings must be UTF-8.
absl::StatusOr<std::string> Utf8(const std::string& text) {
  if (utf8_range::IsStructurallyValid(text)) return text;
  return InvalidArgument(
      "'", text, "' is not UTF-8, as names and the model's path must be");
}

absl::Status AddNames(const std::vector<std::string>& names,
                      google::protobuf::RepeatedPtrField<std::string>& field) {
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(*field.Add(), Utf8(name));
  }
  return absl::OkStatus();
}

// The daemon has another working directory.
absl::StatusOr<std::string> AbsolutePath(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (error) return NotFound("cannot find '", path, "': ", error.message());
  return Utf8(absolute.native());
}

}  // namespace

absl::StatusOr<proto::ModelSpec> MakeModelSpec(const Arguments& arguments) {
  proto::ModelSpec spec;
  ASSIGN_OR_RETURN(*spec.mutable_path(), AbsolutePath(arguments.model));
  if (!arguments.checkpoint.empty()) {
    ASSIGN_OR_RETURN(*spec.mutable_checkpoint(),
                     AbsolutePath(arguments.checkpoint));
  }
  ASSIGN_OR_RETURN(*spec.mutable_signature(), Utf8(arguments.signature));
  RETURN_IF_ERROR(AddNames(arguments.tags, *spec.mutable_tags()));
  RETURN_IF_ERROR(AddNames(arguments.init_nodes, *spec.mutable_init_nodes()));
  return spec;
}

absl::StatusOr<google::protobuf::RepeatedPtrField<proto::Feed>> MakeFeeds(
    const Arguments& arguments) {
  google::protobuf::RepeatedPtrField<proto::Feed> feeds;
  for (const auto& [name, file] : arguments.feeds) {
    proto::Feed& feed = *feeds.Add();
    ASSIGN_OR_RETURN(*feed.mutable_name(), Utf8(name));
    feed.set_file_name(Printable(file));
    RETURN_IF_ERROR(
        WithContext(ReadFeedFile(file, feed), absl::StrCat("--feed ", name)));
  }
  for (const auto& [name, dims] : arguments.shapes) {
    proto::Feed& feed = *feeds.Add();
    ASSIGN_OR_RETURN(*feed.mutable_name(), Utf8(name));
    ShapeToProto(Shape(dims), *feed.mutable_random_shape());
  }
  return feeds;
}

absl::StatusOr<proto::Options> MakeOptions(const Arguments& arguments,
                                           proto::Options options) {
  if (!arguments.config_file.empty())
    RETURN_IF_ERROR(ReadConfigFile(arguments.config_file, options));
  if (!arguments.run_options_file.empty())
    RETURN_IF_ERROR(ReadRunOptionsFile(arguments.run_options_file, options));
  if (!arguments.callable_file.empty())
    RETURN_IF_ERROR(ReadCallableFile(arguments.callable_file, options));
  for (const std::string& path : arguments.cleared_settings)
    RETURN_IF_ERROR(ClearOption(options, path));
  for (const auto& [path, value] : arguments.settings)
    RETURN_IF_ERROR(SetOption(options, path, value));
  return options;
}

std::vector<std::string> FeedAndConfigFiles(const Arguments& arguments) {
  std::vector<std::string> files = {arguments.config_file,
                                    arguments.run_options_file,
                                    arguments.callable_file};
  for (const Assignment& feed : arguments.feeds) files.push_back(feed.value);
  std::erase(files, "");
  for (std::string& file : files) file = CanonicalPath(file);
  return files;
}

absl::StatusOr<proto::RunModelRequest> MakeRunRequest(
    const Arguments& arguments) {
  proto::RunModelRequest request;
  ASSIGN_OR_RETURN(*request.mutable_model(), MakeModelSpec(arguments));
  ASSIGN_OR_RETURN(*request.mutable_options(), MakeOptions(arguments, {}));
  ASSIGN_OR_RETURN(*request.mutable_engine(), Utf8(arguments.engine));
  ASSIGN_OR_RETURN(*request.mutable_feeds(), MakeFeeds(arguments));
  RETURN_IF_ERROR(AddNames(arguments.fetches, *request.mutable_fetches()));
  RETURN_IF_ERROR(AddNames(arguments.run_nodes, *request.mutable_targets()));
  request.set_name(arguments.name);
  for (const std::string& file : FeedAndConfigFiles(arguments))
    request.add_input_files(file);
  if (arguments.command == Command::kRun) {
    request.set_return_outputs(true);
    request.set_refuse_invented_inputs(!arguments.random_inputs);
    request.set_refuse_invented_weights(true);
  } else {
    request.set_warmup_steps(std::min(arguments.steps, kWarmupSteps));
    request.set_timed_steps(arguments.steps);
    request.set_traced_steps(std::min(arguments.steps, kTracedSteps));
    request.set_compact_trace(true);
  }
  return request;
}

}  // namespace stepscope
