#include "daemon/run_store.h"

#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr int kFormat = 1;
// "Stsc".
constexpr int kApplicationId = 0x53747363;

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
  return database.Execute(absl::StrCat("PRAGMA user_version = ", kFormat));
}

}  // namespace

absl::StatusOr<std::unique_ptr<RunStore>> RunStore::Open(
    const std::string& path) {
  ASSIGN_OR_RETURN(Database database, Database::Open(path));
  ASSIGN_OR_RETURN(const int64_t format,
                   database.QueryInteger("PRAGMA user_version"));
  if (format > kFormat) {
    return FailedPrecondition(
        "the run history '", path, "' has format ", format,
        ", but this version reads only format ", kFormat,
        "; use a newer Stepscope, or another --state-dir");
  }
  ASSIGN_OR_RETURN(const int64_t application,
                   database.QueryInteger("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const int64_t tables,
                   database.QueryInteger("SELECT count(*) FROM sqlite_schema"));
  if (tables > 0 && (application != kApplicationId || format != kFormat))
    return database.Damaged("it is some other SQLite database");

  RETURN_IF_ERROR(database.EnableWriting());
  if (tables == 0) {
    RETURN_IF_ERROR(
        database.InTransaction([&database] { return CreateTables(database); }));
  }
  return std::unique_ptr<RunStore>(new RunStore(std::move(database)));
}

absl::Status RunStore::Add(proto::Run& run) {
  run.mutable_summary()->clear_run_id();
  const std::string summary = run.summary().SerializeAsString();
  std::string whole;
  if (!run.SerializeToString(&whole)) {
    return absl::ResourceExhaustedError(
        "the run exceeds 2 GiB; trace fewer steps");
  }

  int64_t run_id = 0;
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(database_.InTransaction([&]() -> absl::Status {
    ASSIGN_OR_RETURN(
        run_id,
        database_.QueryInteger(
            "INSERT INTO summaries (summary) VALUES (?) RETURNING run_id",
            {summary}));
    return database_.Execute("INSERT INTO runs VALUES (?, ?)", {run_id, whole});
  }));
  run.mutable_summary()->set_run_id(run_id);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<proto::RunSummary>> RunStore::List() {
  std::vector<proto::RunSummary> summaries;
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(database_.Execute(
      "SELECT run_id, summary FROM summaries ORDER BY run_id DESC", {},
      [&summaries](const Database::Row& row) {
        proto::RunSummary& summary = summaries.emplace_back();
        // One bad row must not hide the others.
        if (!summary.ParseFromString(row.Blob(1))) {
          summary.Clear();
          summary.set_model_name("(damaged)");
        }
        summary.set_run_id(row.Integer(0));
      }));
  return summaries;
}

absl::StatusOr<proto::Run> RunStore::Get(int64_t run_id) {
  proto::Run run;
  absl::Status status = NotFound("there is no run ", run_id,
                                 "; `stepscope runs` lists the history");
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(database_.Execute(
      "SELECT run FROM runs WHERE run_id = ?", {run_id},
      [&](const Database::Row& row) {
        status = run.ParseFromString(row.Blob(0))
                     ? absl::OkStatus()
                     : database_.Damaged(
                           absl::StrCat("run ", run_id, " cannot be read"));
      }));
  RETURN_IF_ERROR(status);
  run.mutable_summary()->set_run_id(run_id);
  return run;
}

}  // namespace stepscope
