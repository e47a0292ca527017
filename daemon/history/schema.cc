#include "daemon/history/schema.h"

#include <chrono>
#include <vector>

#include "absl/log/log.h"
#include "runtime/core/status_macros.h"
#include "runtime/executor/tracing/epilogue_role.h"
#include "runtime/session/stored_settings.h"
#include "runtime/trace/import/run_metadata_import.h"

namespace stepscope {
namespace {

constexpr int kFormat = 2;
// "Stsc".
constexpr int kApplicationId = 0x53747363;

// A client waits while the daemon starts, so runs that are larger than this, or
// that come after this time, are migrated only when they are first read.
constexpr int64_t kMaxBytesMigratedAtOpen = 16 << 20;
constexpr std::chrono::seconds kMigrationTimeAtOpen(1);

absl::Status SetFormat(Database& database) {
  return database.Execute(absl::StrCat("PRAGMA user_version = ", kFormat));
}

absl::Status CreateTables(Database& database) {
  // AUTOINCREMENT keeps the id of a deleted run from coming back.
  RETURN_IF_ERROR(database.Execute(
      "CREATE TABLE summaries (run_id INTEGER PRIMARY KEY AUTOINCREMENT, "
      "summary BLOB NOT NULL)"));
  RETURN_IF_ERROR(database.Execute(
      "CREATE TABLE runs (run_id INTEGER PRIMARY KEY REFERENCES summaries, "
      "run BLOB NOT NULL)"));
  RETURN_IF_ERROR(database.Execute(
      absl::StrCat("PRAGMA application_id = ", kApplicationId)));
  return SetFormat(database);
}

// The table exists only while it lists a run.
absl::StatusOr<int64_t> HasFormat1List(Database& database) {
  return database.QueryInteger(
      "SELECT count(*) FROM sqlite_schema WHERE name = 'format1_runs'");
}

absl::Status DropListIfEmpty(Database& database) {
  ASSIGN_OR_RETURN(
      const int64_t is_used,
      database.QueryInteger("SELECT EXISTS (SELECT 1 FROM format1_runs)"));
  return is_used != 0 ? absl::OkStatus()
                      : database.Execute("DROP TABLE format1_runs");
}

absl::Status TakeOffList(Database& database, int64_t run_id) {
  ASSIGN_OR_RETURN(const int64_t has_list, HasFormat1List(database));
  if (has_list == 0) return absl::OkStatus();
  RETURN_IF_ERROR(
      database.Execute("DELETE FROM format1_runs WHERE run_id = ?", {run_id}));
  return DropListIfEmpty(database);
}

absl::StatusOr<bool> HasFormat1(Database& database, int64_t run_id) {
  ASSIGN_OR_RETURN(const int64_t format,
                   database.QueryInteger("PRAGMA user_version"));
  if (format < kFormat) return true;
  ASSIGN_OR_RETURN(const int64_t has_list, HasFormat1List(database));
  if (has_list == 0) return false;
  ASSIGN_OR_RETURN(
      const int64_t listed,
      database.QueryInteger(
          "SELECT count(*) FROM format1_runs WHERE run_id = ?", {run_id}));
  return listed > 0;
}

absl::Status StoreMigrated(Database& database, int64_t run_id,
                           const proto::Run& run) {
  std::string bytes;
  if (!run.SerializeToString(&bytes))
    return absl::ResourceExhaustedError("the run exceeds 2 GiB");
  const absl::Status status = database.InTransaction([&]() -> absl::Status {
    RETURN_IF_ERROR(UpgradeTables(database));
    RETURN_IF_ERROR(database.Execute("UPDATE runs SET run = ? WHERE run_id = ?",
                                     {bytes, run_id}));
    return TakeOffList(database, run_id);
  });
  // If this fails, the change is still safe in the log.
  database.EmptyLog(/*is_patient=*/false).IgnoreError();
  return status;
}

// Format 1 did not store them, and the advice on fusion needs them.
void AddEpilogueRoles(proto::Run& run) {
  if (!run.has_plan()) return;
  for (proto::PlannedNode& node : *run.mutable_plan()->mutable_nodes())
    node.set_epilogue_role(EpilogueRoleOf(node.op()));
}

// `stored` gets the failure, if any, of storing the run in format 2.
absl::StatusOr<proto::Run> ReadAndMigrate(Database& database, int64_t run_id,
                                          absl::Status& stored) {
  proto::Run run;
  absl::Status found = absl::NotFoundError("it has no row");
  RETURN_IF_ERROR(database.Execute(
      "SELECT run FROM runs WHERE run_id = ?", {run_id},
      [&](const Database::Row& row) {
        found = run.ParseFromString(row.Blob(0))
                    ? absl::OkStatus()
                    : absl::DataLossError("its row does not parse");
      }));
  RETURN_IF_ERROR(found);
  RETURN_IF_ERROR(AdoptTrace(run));
  ASSIGN_OR_RETURN(const bool has_format_1, HasFormat1(database, run_id));
  if (!has_format_1) return run;
  AddMissingSettings(run);
  AddEpilogueRoles(run);
  stored = StoreMigrated(database, run_id, run);
  if (!stored.ok())
    LOG(WARNING) << "run " << run_id
                 << " stays in format 1 for now: " << stored.message();
  return run;
}

// The newest runs go first, since they are the likeliest to be opened.
absl::Status MigrateSomeRuns(Database& database) {
  ASSIGN_OR_RETURN(const int64_t has_list, HasFormat1List(database));
  if (has_list == 0) return absl::OkStatus();
  const auto deadline = std::chrono::steady_clock::now() + kMigrationTimeAtOpen;
  std::vector<int64_t> run_ids;
  RETURN_IF_ERROR(database.Execute(
      "SELECT run_id FROM format1_runs JOIN runs USING (run_id) "
      "WHERE length(run) <= ? ORDER BY run_id DESC",
      {kMaxBytesMigratedAtOpen},
      [&](const Database::Row& row) { run_ids.push_back(row.Integer(0)); }));
  absl::Status stored;
  for (const int64_t run_id : run_ids) {
    if (!stored.ok() || std::chrono::steady_clock::now() > deadline) break;
    // A damaged run keeps its bytes, and fails the calls that read it.
    ReadAndMigrate(database, run_id, stored).IgnoreError();
  }
  return stored;
}

}  // namespace

absl::StatusOr<Database> OpenHistory(const std::string& path) {
  ASSIGN_OR_RETURN(Database database, Database::Open(path));
  ASSIGN_OR_RETURN(const int64_t format,
                   database.QueryInteger("PRAGMA user_version"));
  if (format > kFormat) {
    return FailedPrecondition(
        "the run history '", path, "' has format ", format,
        ", but this version reads only formats 1 to ", kFormat,
        "; use a newer Stepscope, or another --state-dir");
  }
  ASSIGN_OR_RETURN(const int64_t application,
                   database.QueryInteger("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const int64_t tables,
                   database.QueryInteger("SELECT count(*) FROM sqlite_schema"));
  if (tables > 0 && (application != kApplicationId || format < 1))
    return Database::Damaged(path, "it is some other SQLite database");

  RETURN_IF_ERROR(database.EnableWriting());
  if (tables == 0) {
    RETURN_IF_ERROR(
        database.InTransaction([&database] { return CreateTables(database); }));
  } else if (format < kFormat) {
    // Reading works without this, and every change tries it again.
    database.InTransaction([&database] { return UpgradeTables(database); })
        .IgnoreError();
  }
  MigrateSomeRuns(database).IgnoreError();
  database.EmptyLog(/*is_patient=*/false).IgnoreError();
  return database;
}

absl::Status UpgradeTables(Database& database) {
  ASSIGN_OR_RETURN(const int64_t format,
                   database.QueryInteger("PRAGMA user_version"));
  if (format >= kFormat) return absl::OkStatus();
  RETURN_IF_ERROR(
      database.Execute("CREATE TABLE format1_runs (run_id INTEGER PRIMARY KEY "
                       "REFERENCES runs)"));
  RETURN_IF_ERROR(database.Execute(
      "INSERT INTO format1_runs SELECT run_id FROM summaries"));
  RETURN_IF_ERROR(DropListIfEmpty(database));
  return SetFormat(database);
}

absl::StatusOr<proto::Run> ReadRun(Database& database, int64_t run_id) {
  absl::Status stored;
  return ReadAndMigrate(database, run_id, stored);
}

absl::StatusOr<proto::Run> ReadRunToSend(Database& database, int64_t run_id) {
  constexpr int64_t kLargeBytes = 1 << 20;
  ASSIGN_OR_RETURN(const bool has_format_1, HasFormat1(database, run_id));
  if (has_format_1) return ReadRun(database, run_id);
  proto::Run run;
  auto& fields = *run.mutable_unknown_fields();
  bool is_read = false;
  RETURN_IF_ERROR(database.Execute(
      "SELECT run FROM runs WHERE run_id = ? AND length(run) >= ?",
      {run_id, kLargeBytes}, [&](const Database::Row& row) {
        is_read = fields.ParseFromString(row.Blob(0));
      }));
  if (!is_read) return ReadRun(database, run_id);
  fields.DeleteByNumber(proto::Run::kSummaryFieldNumber);
  return run;
}

absl::Status DeleteRun(Database& database, int64_t run_id) {
  RETURN_IF_ERROR(TakeOffList(database, run_id));
  for (const char* table : {"runs", "summaries"})
    RETURN_IF_ERROR(database.Execute(
        absl::StrCat("DELETE FROM ", table, " WHERE run_id = ?"), {run_id}));
  return absl::OkStatus();
}

}  // namespace stepscope
