// Translates between the Inspector service's messages and the runner's structs.

#ifndef STEPSCOPE_DAEMON_INSPECTOR_RUN_MESSAGES_H_
#define STEPSCOPE_DAEMON_INSPECTOR_RUN_MESSAGES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/runner/runner.h"

namespace stepscope {

ModelSource ToModelSource(const proto::ModelSpec& spec);

// Moves the feeds' values into tensors, and leaves `feeds` empty. A large value
// is therefore in memory only once.
absl::StatusOr<std::vector<GivenInput>> TakeInputs(
    google::protobuf::RepeatedPtrField<proto::Feed>& feeds,
    Allocator& allocator);

// Takes the request's feeds in the same way. `settings` are its options,
// resolved.
absl::StatusOr<RunSpec> TakeRunSpec(proto::RunModelRequest& request,
                                    Settings settings, Allocator& allocator);

// Copies what the first step fetched into `result`. Fails if it is too large
// for one message.
absl::Status AddOutputs(const StartedRun& started, proto::RunResult& result);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_INSPECTOR_RUN_MESSAGES_H_
