// A feed whose value comes from a file on the client's machine.

#ifndef STEPSCOPE_DAEMON_CLIENT_FILE_FEED_H_
#define STEPSCOPE_DAEMON_CLIENT_FILE_FEED_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "proto/stepscope/inspector.pb.h"

namespace stepscope {

// Sets the value of `feed`, whose name must be set already. A large value is in
// memory only once, even while it is sent.
absl::Status ReadFeedFile(const std::string& path, proto::Feed& feed);

// Returns the absolute path of the file that a run's input was read from.
std::optional<std::string> FeedFileOf(const proto::Run& run,
                                      const proto::InputDescription& input);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLIENT_FILE_FEED_H_
