#include "daemon/history/database.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// How long to wait for another program, such as the sqlite3 shell.
constexpr int kBusyTimeoutMs = 5000;

int Bind(sqlite3_stmt* statement, int index, const Database::Parameter& value) {
  if (const auto* blob = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_blob64(statement, index, blob->data(), blob->size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_int64(statement, index, std::get<int64_t>(value));
}

}  // namespace

int64_t Database::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::Blob(int column) const {
  const void* bytes = sqlite3_column_blob(statement_, column);
  return {static_cast<const char*>(bytes),
          static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::string path, sqlite3* connection)
    : path_(std::move(path)), connection_(connection, sqlite3_close) {}

absl::StatusOr<Database> Database::Open(const std::string& path) {
  // SQLite would make it readable by all. Its side files copy this mode.
  mknod(path.c_str(), S_IFREG | 0600, 0);
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(path.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  Database database(path, connection);
  if (code != SQLITE_OK) return database.Failure(code);
  database.file_ = StateOf(path);
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  return database;
}

absl::Status Database::EnableWriting() {
  RETURN_IF_ERROR(Execute("PRAGMA journal_mode = WAL"));
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0,
                    nullptr);
  RETURN_IF_ERROR(Execute("PRAGMA synchronous = FULL"));
  // The first read creates the log.
  RETURN_IF_ERROR(Execute("PRAGMA schema_version"));
  log_ = StateOf(log_path());
  return absl::OkStatus();
}

absl::Status Database::EmptyLog(bool is_patient) {
  if (!is_patient) sqlite3_busy_timeout(connection_.get(), 0);
  const int code = sqlite3_wal_checkpoint_v2(
      connection_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  absl::Status status = code == SQLITE_OK ? absl::OkStatus() : Failure(code);
  sqlite3_busy_timeout(connection_.get(), kBusyTimeoutMs);
  file_.size_and_time = StateOf(path_).size_and_time;
  return status;
}

absl::Status Database::Compact() {
  const absl::Status rewritten = Execute("VACUUM");
  const absl::Status emptied = EmptyLog(/*is_patient=*/true);
  return rewritten.ok() ? emptied : rewritten;
}

Database::FileState Database::StateOf(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return {};
  return {{info.st_dev, info.st_ino},
          {info.st_size,
           info.st_mtim.tv_sec * 1'000'000'000 + info.st_mtim.tv_nsec}};
}

bool Database::IsDetached() const {
  return StateOf(path_).device_and_inode != file_.device_and_inode ||
         StateOf(log_path()).device_and_inode != log_.device_and_inode;
}

bool Database::IsStale() const {
  return IsDetached() || StateOf(path_).size_and_time != file_.size_and_time;
}

void Database::TakeLogAlong() {
  if (StateOf(path_).device_and_inode == file_.device_and_inode ||
      StateOf(log_path()).device_and_inode != log_.device_and_inode)
    return;
  EmptyLog(/*is_patient=*/true).IgnoreError();
  unlink(log_path().c_str());
  unlink((path_ + "-shm").c_str());
}

absl::Status Database::Execute(std::string_view sql,
                               std::initializer_list<Parameter> parameters,
                               const std::function<void(const Row&)>& on_row) {
  sqlite3_stmt* statement = nullptr;
  int code =
      sqlite3_prepare_v2(connection_.get(), sql.data(),
                         static_cast<int>(sql.size()), &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(
      statement, sqlite3_finalize);
  int index = 0;
  for (const Parameter& parameter : parameters) {
    if (code == SQLITE_OK) code = Bind(statement, ++index, parameter);
  }
  if (code != SQLITE_OK) return Failure(code);
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    if (on_row) on_row(Row(statement));
  }
  return code == SQLITE_DONE ? absl::OkStatus() : Failure(code);
}

absl::StatusOr<int64_t> Database::QueryInteger(
    std::string_view sql, std::initializer_list<Parameter> parameters) {
  int64_t value = 0;
  RETURN_IF_ERROR(Execute(
      sql, parameters, [&value](const Row& row) { value = row.Integer(0); }));
  return value;
}

absl::Status Database::InTransaction(absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(Execute("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Execute("COMMIT");
  // This fails only where SQLite has rolled back by itself.
  if (!status.ok()) Execute("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Database::Damaged(std::string_view path,
                               std::string_view evidence) {
  return absl::DataLossError(absl::StrCat(
      "the run history '", path, "' is damaged (", evidence,
      "); to begin a new one, move it aside while the daemon is stopped"));
}

absl::Status Database::Failure(int code) const {
  const std::string_view cause = sqlite3_errmsg(connection_.get());
  switch (code) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return Damaged(path_, cause);
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(absl::StrCat(
          "the disk that holds the run history '", path_, "' is full"));
    case SQLITE_TOOBIG:
      return absl::ResourceExhaustedError(
          "the run is too large for the history; trace fewer steps");
    default:
      return FailedPrecondition("cannot use the run history '", path_,
                                "': ", cause);
  }
}

}  // namespace stepscope
