#include "daemon/history/run_store.h"

#include <set>
#include <utility>

#include "daemon/history/schema.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/import/run_metadata_import.h"

namespace stepscope {
namespace {

// One bad row must not hide the others.
proto::RunSummary ReadSummary(std::string_view bytes) {
  proto::RunSummary summary;
  if (!summary.ParseFromString(bytes)) {
    summary.Clear();
    summary.set_model_name("(damaged)");
  }
  return summary;
}

absl::Status NoSuchRun(int64_t run_id) {
  return NotFound("there is no run ", run_id,
                  "; `stepscope runs` lists the history");
}

}  // namespace

absl::Status CheckRunName(std::string_view name) {
  if (name.size() <= kMaxRunNameBytes) return absl::OkStatus();
  return InvalidArgument("a run's name can have at most ", kMaxRunNameBytes,
                         " bytes");
}

absl::StatusOr<std::unique_ptr<RunStore>> RunStore::Open(
    const std::string& path) {
  std::unique_ptr<RunStore> store(new RunStore(path));
  ASSIGN_OR_RETURN(store->database_, OpenHistory(path));
  return store;
}

absl::Status RunStore::FollowPath() {
  if (database_ && !database_->IsStale()) return absl::OkStatus();
  if (database_) database_->TakeLogAlong();
  database_.reset();
  ASSIGN_OR_RETURN(database_, OpenHistory(path_));
  ++version_;
  return absl::OkStatus();
}

absl::Status RunStore::Change(absl::FunctionRef<absl::Status()> body) {
  const absl::Status status = database_->InTransaction([&]() -> absl::Status {
    RETURN_IF_ERROR(UpgradeTables(*database_));
    return body();
  });
  // With an empty log, the main file can be moved or replaced by itself. If
  // this fails, the change is still safe in the log.
  has_log_to_empty_ = !database_->EmptyLog(/*is_patient=*/false).ok();
  RETURN_IF_ERROR(status);
  ++version_;
  if (!database_->IsDetached()) return absl::OkStatus();
  return FailedPrecondition("the run history '", path_,
                            "' was removed or replaced while it was being "
                            "written; try again");
}

void RunStore::KeepHouse() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock.owns_lock() && has_log_to_empty_ && FollowPath().ok())
    has_log_to_empty_ = !database_->EmptyLog(/*is_patient=*/false).ok();
}

absl::Status RunStore::Add(proto::Run& run) {
  RETURN_IF_ERROR(CheckRunName(run.summary().name()));
  if (const absl::Status adopted = AdoptTrace(run); !adopted.ok())
    return InvalidArgument("the run cannot be stored: ", adopted.message());
  run.mutable_summary()->clear_run_id();
  const std::string summary = run.summary().SerializeAsString();
  std::string whole;
  if (!run.SerializeToString(&whole)) {
    return absl::ResourceExhaustedError(
        "the run exceeds 2 GiB; trace fewer steps");
  }

  int64_t run_id = 0;
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(FollowPath());
  RETURN_IF_ERROR(Change([&]() -> absl::Status {
    ASSIGN_OR_RETURN(
        run_id,
        database_->QueryInteger(
            // A file that took another's place must not repeat the ids of that
            // one.
            "INSERT INTO summaries SELECT 1 + max(?, coalesce(max(seq), 0)), ? "
            "FROM sqlite_sequence WHERE name = 'summaries' RETURNING run_id",
            {last_run_id_, summary}));
    return database_->Execute("INSERT INTO runs VALUES (?, ?)",
                              {run_id, whole});
  }));
  last_run_id_ = run_id;
  run.mutable_summary()->set_run_id(run_id);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<proto::RunSummary>> RunStore::List() {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(FollowPath());
  return Summaries();
}

absl::StatusOr<std::vector<proto::RunSummary>> RunStore::Summaries() {
  std::vector<proto::RunSummary> summaries;
  RETURN_IF_ERROR(database_->Execute(
      "SELECT run_id, summary FROM summaries ORDER BY run_id DESC", {},
      [&summaries](const Database::Row& row) {
        summaries.emplace_back(ReadSummary(row.Blob(1)))
            .set_run_id(row.Integer(0));
      }));
  return summaries;
}

absl::StatusOr<proto::RunSummary> RunStore::SummaryOf(int64_t run_id) {
  absl::StatusOr<proto::RunSummary> summary = NoSuchRun(run_id);
  RETURN_IF_ERROR(database_->Execute(
      "SELECT summary FROM summaries WHERE run_id = ?", {run_id},
      [&](const Database::Row& row) { summary = ReadSummary(row.Blob(0)); }));
  return summary;
}

absl::StatusOr<proto::Run> RunStore::Get(int64_t run_id) {
  return Read(run_id, /*is_to_send=*/false);
}

absl::StatusOr<proto::Run> RunStore::GetToSend(int64_t run_id) {
  return Read(run_id, /*is_to_send=*/true);
}

absl::StatusOr<proto::Run> RunStore::Read(int64_t run_id, bool is_to_send) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(FollowPath());
  ASSIGN_OR_RETURN(proto::RunSummary summary, SummaryOf(run_id));
  absl::StatusOr<proto::Run> run =
      (is_to_send ? ReadRunToSend : ReadRun)(*database_, run_id);
  if (absl::IsNotFound(run.status())) return NoSuchRun(run_id);
  if (absl::IsDataLoss(run.status()))
    return WithContext(
        run.status(),
        absl::StrCat("run ", run_id, " is damaged in '", path_, "'"));
  RETURN_IF_ERROR(run.status());
  summary.set_run_id(run_id);
  *run->mutable_summary() = std::move(summary);
  return run;
}

absl::Status RunStore::Rename(int64_t run_id, std::string_view name) {
  RETURN_IF_ERROR(CheckRunName(name));
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(FollowPath());
  return Change([&]() -> absl::Status {
    ASSIGN_OR_RETURN(proto::RunSummary summary, SummaryOf(run_id));
    summary.set_name(name);
    const std::string bytes = summary.SerializeAsString();
    return database_->Execute(
        "UPDATE summaries SET summary = ? WHERE run_id = ?", {bytes, run_id});
  });
}

absl::StatusOr<std::vector<int64_t>> RunStore::Delete(
    const RunSelection& selection) {
  std::set<int64_t> run_ids(selection.run_ids.begin(), selection.run_ids.end());
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(FollowPath());
  RETURN_IF_ERROR(Change([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto summaries, Summaries());
    for (const proto::RunSummary& summary : summaries) {
      // A damaged summary has no date to go by.
      const int64_t created = summary.created_unix_micros();
      if (selection.all ||
          (created > 0 &&
           created < selection.created_before_unix_micros.value_or(0)))
        run_ids.insert(summary.run_id());
    }
    for (const int64_t run_id : run_ids) {
      RETURN_IF_ERROR(SummaryOf(run_id).status());
      RETURN_IF_ERROR(DeleteRun(*database_, run_id));
    }
    return absl::OkStatus();
  }));
  // Even if nothing was selected, since an earlier call may have failed here.
  RETURN_IF_ERROR(WithContext(
      database_->Compact(),
      "the runs are deleted, but their bytes stay in the file until another "
      "`stepscope delete` succeeds"));
  return std::vector(run_ids.begin(), run_ids.end());
}

}  // namespace stepscope
