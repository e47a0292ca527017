#include "gui/models/run_history.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "daemon/client/client.h"
#include "gui/models/text.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"

namespace stepscope::gui {
namespace {

using Context = LatestJob::Context;
using Outcome = DaemonLink::Outcome;

absl::Status WriteExport(const RunAnalysis& run, ExportFormat format, int step,
                         const QString& path) {
  ASSIGN_OR_RETURN(const std::string contents,
                   ExportRun(*run.source, format, step));
  return WriteFile(path.toStdString(), contents);
}

}  // namespace

RunHistory::RunHistory(DaemonLink& link, ViewState& view_state)
    : link_(link), view_state_(view_state) {
  connect(&link, &DaemonLink::HistoryChanged, this, &RunHistory::Refresh);
  connect(&list_, &HistoryModel::RenameRequested, this, &RunHistory::Rename);
}

void RunHistory::Refresh() {
  link_.Start(
      list_job_,
      [this](Client& client, const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const proto::ListRunsResponse list, client.ListRuns());
        std::vector<HistoryEntry> entries;
        for (const proto::RunSummary& run : list.runs()) {
          entries.push_back({.run_id = run.run_id(),
                             .created_unix_micros = run.created_unix_micros(),
                             .model_name = ToQt(run.model_name()),
                             .name = ToQt(run.name()),
                             .engine = ToQt(run.engine()),
                             .settings = ToQtList(run.settings()),
                             .median_step_ms = run.median_step_ms(),
                             .search_id = run.search_id(),
                             .sweep_id = run.sweep_id(),
                             .batch_size = run.batch_size()});
        }
        return [this, entries = std::move(entries)]() mutable {
          list_.SetEntries(std::move(entries));
        };
      },
      [this](const QString& why) {
        Q_EMIT Reported("Could not read the history: " + why);
      });
}

void RunHistory::Show(int64_t run_id) {
  if (view_state_.run() && view_state_.run()->run_id == run_id)
    return show_job_.Cancel();
  link_.Start(
      show_job_,
      [this, run_id](Client& client, const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const auto stored, client.GetRun(run_id));
        return [this, run = AnalyseRun(stored)] { view_state_.SetRun(run); };
      },
      FailureOf(QString("Could not show run %1").arg(run_id)));
}

void RunHistory::ShowNew(std::shared_ptr<const RunAnalysis> run) {
  show_job_.Cancel();
  view_state_.SetRun(std::move(run));
  Refresh();
}

void RunHistory::Rename(int64_t run_id, const QString& name) {
  link_.Start(
      IndependentJob(),
      [this, run_id, name](Client& client, const Context&) -> Outcome {
        RETURN_IF_ERROR(client.RenameRun(run_id, name.toStdString()));
        return [this] { Refresh(); };
      },
      FailureOf(QString("Could not rename run %1").arg(run_id)));
}

void RunHistory::Delete(int64_t run_id) {
  link_.Start(
      IndependentJob(),
      [this, run_id](Client& client, const Context&) -> Outcome {
        RETURN_IF_ERROR(client.DeleteRun(run_id));
        return [this, run_id] {
          if (view_state_.run() && view_state_.run()->run_id == run_id)
            view_state_.SetRun(nullptr);
          Q_EMIT Deleted(run_id);
          Refresh();
          Q_EMIT Reported(QString("Deleted run %1").arg(run_id));
        };
      },
      FailureOf(QString("Could not delete run %1").arg(run_id)));
}

void RunHistory::Export(ExportFormat format, const QString& path) {
  if (!view_state_.run()) return;
  const int step =
      format == ExportFormat::kRunMetadata ? view_state_.step_index() + 1 : 0;
  IndependentJob().Start(
      [this, run = view_state_.run(), format, step, path](const Context&) {
        return [this, path, status = WriteExport(*run, format, step, path)] {
          if (status.ok()) {
            Q_EMIT Reported("Exported " + path);
          } else {
            Q_EMIT Failed("Could not export the run", ToQt(status.message()));
          }
        };
      });
}

LatestJob& RunHistory::IndependentJob() {
  const auto idle = std::ranges::find(spare_jobs_, false, &LatestJob::running);
  return idle != spare_jobs_.end() ? *idle : spare_jobs_.emplace_back();
}

DaemonLink::OnFailure RunHistory::FailureOf(const QString& what) {
  return [this, what](const QString& why) { Q_EMIT Failed(what, why); };
}

}  // namespace stepscope::gui

#include "gui/models/run_history.moc"
