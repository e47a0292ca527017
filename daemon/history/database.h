// The history's SQLite connection, with statuses that tell the user what to do.

#ifndef STEPSCOPE_DAEMON_HISTORY_DATABASE_H_
#define STEPSCOPE_DAEMON_HISTORY_DATABASE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace stepscope {

// Not thread-safe.
class Database {
 public:
  // An integer or a blob.
  using Parameter = std::variant<int64_t, std::string_view>;

  // Valid only during the callback that gets it.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Integer(int column) const;
    std::string_view Blob(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // Only its owner can read a new file. Until EnableWriting is called, closing
  // the database leaves the file unchanged.
  static absl::StatusOr<Database> Open(const std::string& path);

  // Switches to a write-ahead log that is synced at each commit.
  absl::Status EnableWriting();

  // Runs one statement.
  absl::Status Execute(std::string_view sql,
                       std::initializer_list<Parameter> parameters = {},
                       const std::function<void(const Row&)>& on_row = {});

  // Runs one statement, and returns the first column of its last row.
  absl::StatusOr<int64_t> QueryInteger(
      std::string_view sql, std::initializer_list<Parameter> parameters = {});

  // Commits if `body` succeeds, and otherwise rolls back.
  absl::Status InTransaction(absl::FunctionRef<absl::Status()> body);

  // Moves all that is committed into the main file, and empties the log. Fails
  // while another program reads, for which it waits a while if `is_patient`.
  absl::Status EmptyLog(bool is_patient);

  // Rewrites the file without its unused space, which holds deleted rows.
  absl::Status Compact();

  // Whether the paths no longer lead to the file and the log that are open.
  bool IsDetached() const;
  // Whether the database is detached, or its file has been written since the
  // last EmptyLog.
  bool IsStale() const;

  // Call this before closing a stale database. If the file has left its path,
  // this merges the log into the file and removes the log. Otherwise SQLite
  // would apply the log to the next file at that path.
  void TakeLogAlong();

  // DATA_LOSS, naming the file and the way out.
  static absl::Status Damaged(std::string_view path, std::string_view evidence);

 private:
  // Each pair is all zeros if there is no such file.
  struct FileState {
    std::pair<uint64_t, uint64_t> device_and_inode;
    std::pair<int64_t, int64_t> size_and_time;
  };

  Database(std::string path, sqlite3* connection);

  static FileState StateOf(const std::string& path);
  std::string log_path() const { return path_ + "-wal"; }

  absl::Status Failure(int code) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  FileState file_;
  FileState log_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_HISTORY_DATABASE_H_
