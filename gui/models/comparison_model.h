// The run on show against a baseline, which is at first the run shown before.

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

  // It has the selection and the filter of the run on show.
  ViewState& baseline() { return baseline_; }

  // It then stays the baseline, whichever run is shown.
  void ChooseBaseline(int64_t run_id);

  // Puts `second` on show.
  void ShowPair(std::shared_ptr<const RunAnalysis> first,
                std::shared_ptr<const RunAnalysis> second);

  // Comparing two large runs takes long, so it waits until someone looks.
  void SetWatched(bool is_watched);

  // Null without two runs, and while it is being worked out.
  const std::shared_ptr<const Comparison>& comparison() const {
    return comparison_;
  }

 Q_SIGNALS:
  void Changed();
  // By ShowPair.
  void PairShown();
  // As in Workbench.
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
