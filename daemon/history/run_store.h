// The run history: one SQLite file, whose format docs/daemon.md describes.

#ifndef STEPSCOPE_DAEMON_HISTORY_RUN_STORE_H_
#define STEPSCOPE_DAEMON_HISTORY_RUN_STORE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/history/database.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

inline constexpr size_t kMaxRunNameBytes = 1000;

// Fails if the name is too long.
absl::Status CheckRunName(std::string_view name);

// The runs that any of these fields selects.
struct RunSelection {
  std::vector<int64_t> run_ids;
  bool all = false;
  std::optional<int64_t> created_before_unix_micros;
};

// Thread-safe. Each call works on the file that is at the path at that time. If
// the file was removed, a new history begins, and if it was replaced, the store
// uses the replacement.
class RunStore {
 public:
  // Creates the file if need be, and migrates a file of format 1. A file that
  // is damaged, foreign or of a newer format is refused, and left as it is.
  static absl::StatusOr<std::unique_ptr<RunStore>> Open(
      const std::string& path);

  // Gives the run its id, and moves any step stats into its trace. On success
  // the whole run is on disk, and otherwise nothing of it is.
  absl::Status Add(proto::Run& run);

  // Newest first. Reads no traces.
  absl::StatusOr<std::vector<proto::RunSummary>> List();

  // The traced steps are in the run's trace, whichever format they were stored
  // in. DATA_LOSS if the run is damaged.
  absl::StatusOr<proto::Run> Get(int64_t run_id);
  // Is faster for a large run, but see ReadRunToSend.
  absl::StatusOr<proto::Run> GetToSend(int64_t run_id);

  absl::Status Rename(int64_t run_id, std::string_view name);

  // Deletes all of the runs or, if an id is unknown, none. On success their
  // bytes are in no file of the history. Returns their ids, in ascending order.
  absl::StatusOr<std::vector<int64_t>> Delete(const RunSelection& selection);

  // Empties the log, if another program's reading kept a change from doing so.
  void KeepHouse();

  // The number of changes since the file was opened.
  int64_t version() const { return version_; }

 private:
  absl::StatusOr<proto::Run> Read(int64_t run_id, bool is_to_send);
  explicit RunStore(std::string path) : path_(std::move(path)) {}

  // The mutex is held for these four. The last three need FollowPath to have
  // succeeded.
  absl::Status FollowPath();
  absl::Status Change(absl::FunctionRef<absl::Status()> body);
  absl::StatusOr<std::vector<proto::RunSummary>> Summaries();
  absl::StatusOr<proto::RunSummary> SummaryOf(int64_t run_id);

  const std::string path_;
  std::atomic<int64_t> version_ = 0;
  std::mutex mutex_;
  std::optional<Database> database_;
  bool has_log_to_empty_ = false;
  int64_t last_run_id_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_HISTORY_RUN_STORE_H_
