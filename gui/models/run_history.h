// The stored runs and what can be done to them: showing, naming, deleting and
// exporting. No method blocks.

#ifndef STEPSCOPE_GUI_MODELS_RUN_HISTORY_H_
#define STEPSCOPE_GUI_MODELS_RUN_HISTORY_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <functional>
#include <list>

#include "gui/models/daemon_link.h"
#include "gui/models/history_model.h"
#include "gui/models/view_state.h"
#include "runtime/profile/report/run_export.h"

namespace stepscope::gui {

class RunHistory : public QObject {
  Q_OBJECT

 public:
  RunHistory(DaemonLink& link, ViewState& view_state);

  HistoryModel& list() { return list_; }

  void Refresh();
  void Show(int64_t run_id);
  // Shows a run that has just been stored.
  void ShowNew(std::shared_ptr<const RunAnalysis> run);
  void Delete(int64_t run_id);
  // Exports the current run. The RunMetadata format has only the current step.
  void Export(ExportFormat format, const QString& path);

 Q_SIGNALS:
  void Deleted(int64_t run_id);
  // These mean the same as Workbench's signals.
  void Reported(const QString& message);
  void Failed(const QString& what, const QString& why);

 private:
  // Returns a job for work that later work must not cancel, such as a deletion.
  LatestJob& IndependentJob();
  DaemonLink::OnFailure FailureOf(const QString& what);
  void Rename(int64_t run_id, const QString& name);

  DaemonLink& link_;
  ViewState& view_state_;
  HistoryModel list_;
  LatestJob list_job_;
  LatestJob show_job_;
  std::list<LatestJob> spare_jobs_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RUN_HISTORY_H_
