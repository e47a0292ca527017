// A stock TensorFlow server as an engine, which the daemon drives through
// MasterService as any client would.

#ifndef STEPSCOPE_DAEMON_RUNNER_SERVER_SESSION_H_
#define STEPSCOPE_DAEMON_RUNNER_SERVER_SESSION_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/runner/engine.h"

namespace stepscope {

namespace proto {
class OptionsReport;
}  // namespace proto

// `target` is "grpc://HOST:PORT", and `graph_def` a serialized GraphDef. Unless
// the user said otherwise, the session places softly and keeps its variables to
// itself. Cancelling ends the call in flight. Both references must outlive the
// result.
absl::StatusOr<std::unique_ptr<Engine>> OpenServerSession(
    const std::string& target, std::string_view graph_def,
    const proto::Options& options, Allocator& allocator,
    Cancellation& cancellation);

// What a TensorFlow 2.19 server does with each field that is set.
proto::OptionsReport ServerOutcomes(const proto::Options& options);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_SERVER_SESSION_H_
