// The run history: one SQLite file, whose format docs/daemon.md describes.

#ifndef STEPSCOPE_DAEMON_RUN_STORE_H_
#define STEPSCOPE_DAEMON_RUN_STORE_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/database.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

// Thread-safe.
class RunStore {
 public:
  // Creates the file if need be. One that is damaged, foreign or of a newer
  // format is refused, and left as it is.
  static absl::StatusOr<std::unique_ptr<RunStore>> Open(
      const std::string& path);

  // Gives the run its id. On success, all of it is on disk; otherwise none is.
  absl::Status Add(proto::Run& run);

  // Newest first. Reads no traces.
  absl::StatusOr<std::vector<proto::RunSummary>> List();

  absl::StatusOr<proto::Run> Get(int64_t run_id);

 private:
  explicit RunStore(Database database) : database_(std::move(database)) {}

  std::mutex mutex_;
  Database database_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUN_STORE_H_
