// Compares the current run with a baseline. By default the baseline is the run
// that was shown before the current run.

#ifndef STEPSCOPE_GUI_MODELS_COMPARISON_MODEL_H_
#define STEPSCOPE_GUI_MODELS_COMPARISON_MODEL_H_

#include <QtCore/QObject>
#include <memory>

#include "gui/models/daemon_link.h"
#include "gui/models/view_state.h"
#include "runtime/profile/compare/comparison.h"

namespace stepscope::gui {

class ComparisonModel : public QObject {
  Q_OBJECT

 public:
  ComparisonModel(DaemonLink& link, ViewState& shown);

  // The baseline's view state follows the selection and the filter of the
  // current run.
  ViewState& baseline() { return baseline_; }

  // The chosen run stays the baseline, whichever run is shown later.
  void ChooseBaseline(int64_t run_id);

  // Call this when a run has been deleted.
  void Forget(int64_t run_id);

  // Makes `first` the baseline and `second` the current run.
  void ShowPair(std::shared_ptr<const RunAnalysis> first,
                std::shared_ptr<const RunAnalysis> second);

  // Comparing two large runs takes long, so the model does it only while a view
  // is visible. The view calls this when it is shown or hidden.
  void SetWatched(bool is_watched);

  // Null unless there are two runs and their comparison has been computed.
  const std::shared_ptr<const Comparison>& comparison() const {
    return comparison_;
  }

 Q_SIGNALS:
  void Changed();
  // Emitted by ShowPair.
  void PairShown();
  // Means the same as Workbench::Failed.
  void Failed(const QString& what, const QString& why);

 private:
  void FollowShownRun();
  void Invalidate();
  void Compare();

  DaemonLink& link_;
  ViewState& shown_;
  ViewState baseline_;
  std::shared_ptr<const RunAnalysis> last_shown_;
  bool is_chosen_ = false;
  bool is_watched_ = false;
  std::shared_ptr<const Comparison> comparison_;
  LatestJob load_job_;
  LatestJob compare_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_COMPARISON_MODEL_H_
