// Turns the user's arguments into requests for the daemon. The client reads the
// feeds and the configs here, but leaves the model for the daemon to read.

#ifndef STEPSCOPE_TOOLS_CLI_REQUESTS_H_
#define STEPSCOPE_TOOLS_CLI_REQUESTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/stepscope/inspector.pb.h"
#include "tools/cli/arguments.h"

namespace stepscope {

absl::StatusOr<proto::ModelSpec> MakeModelSpec(const Arguments& arguments);

// Starts from `options`, and applies the config files, then each --unset, then
// each --set in order.
absl::StatusOr<proto::Options> MakeOptions(const Arguments& arguments,
                                           proto::Options options);

absl::StatusOr<google::protobuf::RepeatedPtrField<proto::Feed>> MakeFeeds(
    const Arguments& arguments);

// Returns the files that the client reads, as absolute paths that stay valid
// after the client exits.
std::vector<std::string> FeedAndConfigFiles(const Arguments& arguments);

// For `run`, `profile`, `tune` or `verify`.
absl::StatusOr<proto::RunModelRequest> MakeRunRequest(
    const Arguments& arguments);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_REQUESTS_H_
