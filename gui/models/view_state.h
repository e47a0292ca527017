// What all views share: the current run and step, one selection and one filter.
// A view changes this state and reacts to its signals, and never talks to
// another view.

#ifndef STEPSCOPE_GUI_MODELS_VIEW_STATE_H_
#define STEPSCOPE_GUI_MODELS_VIEW_STATE_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <memory>
#include <vector>

#include "gui/models/run_analysis.h"
#include "runtime/profile/compare/option_changes.h"

namespace stepscope::gui {

// A node, all nodes of an op type or of a name scope, a range of the step's
// time, or nothing. It holds names and not indices, so that it survives a
// change of run.
struct Selection {
  bool is_range() const { return end_ns > begin_ns; }
  bool operator==(const Selection&) const = default;

  QString node;
  QString op_type;
  QString scope;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
};

class ViewState : public QObject {
  Q_OBJECT

 public:
  // Null until there is a run to show.
  const std::shared_ptr<const RunAnalysis>& run() const { return run_; }
  void SetRun(std::shared_ptr<const RunAnalysis> run);

  // Call this only while there is a run.
  const StepAnalysis& step() const { return run_->steps[step_]; }
  int step_index() const { return step_; }
  void SetStep(int index);

  const Selection& selection() const { return selection_; }
  void Select(const Selection& selection);
  // Returns the index of the selected node, or of the node that it was fused
  // into, or else -1.
  int selected_node() const { return selected_node_; }
  // `node` is an index into the run's nodes, here and in Matches.
  bool IsSelected(int node) const { return is_selected_[node]; }

  const QString& filter() const { return filter_; }
  void SetFilter(const QString& text);
  // Whether the node's name, its op or the name of a node fused into it
  // contains the filter, in any case.
  bool Matches(int node) const { return matches_[node]; }
  bool MatchesText(const QString& text) const {
    return text.contains(filter_, Qt::CaseInsensitive);
  }
  // Selects the next node that matches the filter, going from the costliest to
  // the cheapest and then wrapping around.
  void SelectNextMatch();

  // The devices that a scope may be pinned to, such as "CPU:1".
  const QStringList& pin_targets() const { return pin_targets_; }
  void set_pin_targets(const QStringList& devices) { pin_targets_ = devices; }

 Q_SIGNALS:
  // After this signal run() may be null, if the current run was deleted.
  void RunChanged();
  // Also emitted after RunChanged, if there is a run.
  void StepChanged();
  void SelectionChanged();
  void FilterChanged();
  // Asks to pin a scope in the next run. An empty device removes the pin.
  void PinRequested(const QString& scope, const QString& device);
  // Asks to apply changes to the options of the current run. With `tests`, the
  // old and the new options are then timed against each other.
  void ChangesRequested(const std::vector<stepscope::OptionChange>& changes,
                        bool tests);

 private:
  void FindSelected();
  void FindMatches();

  std::shared_ptr<const RunAnalysis> run_;
  int step_ = 0;
  Selection selection_;
  int selected_node_ = -1;
  std::vector<bool> is_selected_;
  QString filter_;
  std::vector<bool> matches_;
  QStringList pin_targets_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_VIEW_STATE_H_
