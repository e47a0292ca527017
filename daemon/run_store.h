// The run history: one SQLite file, whose format docs/daemon.md describes.

#ifndef STEPSCOPE_DAEMON_RUN_STORE_H_
#define STEPSCOPE_DAEMON_RUN_STORE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/database.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

inline constexpr size_t kMaxRunNameBytes = 1000;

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

  // Only the summary is parsed. The rest is held as unknown fields, which are
  // sent as they were stored: parsing a large trace would take seconds.
  absl::StatusOr<proto::Run> GetForSending(int64_t run_id);

  // Parsed, but without its traced steps.
  absl::StatusOr<proto::Run> GetUntraced(int64_t run_id);

  absl::Status Rename(int64_t run_id, std::string_view name);
  absl::Status Delete(int64_t run_id);

  // The number of changes since the file was opened.
  int64_t version() const { return version_; }

 private:
  explicit RunStore(Database database) : database_(std::move(database)) {}

  // The mutex is held.
  absl::StatusOr<proto::RunSummary> SummaryOf(int64_t run_id);

  std::atomic<int64_t> version_ = 0;
  std::mutex mutex_;
  Database database_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUN_STORE_H_
