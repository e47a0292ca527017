// What all views share: the open model, the current run and step, one selection
// and one filter. A view changes this state and reacts to its signals, and
// never talks to another view.

#ifndef STEPSCOPE_GUI_MODELS_VIEW_STATE_H_
#define STEPSCOPE_GUI_MODELS_VIEW_STATE_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <memory>
#include <vector>

#include "gui/models/latest_job.h"
#include "gui/models/model_graph.h"
#include "gui/models/run_analysis.h"
#include "runtime/profile/compare/option_changes.h"

namespace stepscope::proto {
class NodeDescription;
}  // namespace stepscope::proto

namespace stepscope::gui {

// A node, all nodes of an op type or of a name scope, a range of the
// timeline, or nothing. It holds names and not indices, so that it survives a
// change of run.
struct Selection {
  bool is_range() const { return end_ns > begin_ns; }
  bool operator==(const Selection&) const = default;

  QString node;
  QString op_type;
  QString scope;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Whether the range is a gap in `gap_lane`, or in all lanes if that is -1.
  bool is_gap = false;
  int gap_lane = -1;
  // If `scope` is a row of repeated blocks, these are its nodes and scopes.
  QStringList members;
};

class ViewState : public QObject {
  Q_OBJECT

 public:
  // Null until there is a run to show.
  const std::shared_ptr<const RunAnalysis>& run() const { return run_; }
  void SetRun(std::shared_ptr<const RunAnalysis> run);

  // Null while no model is open, and while the current run is of another model.
  std::shared_ptr<const ModelGraph> model() const;
  // A run and a selection that belong to another model are dropped.
  void SetModel(std::shared_ptr<const ModelGraph> model);

  // The run that the current run is compared with, or null.
  const std::shared_ptr<const RunAnalysis>& baseline() const {
    return baseline_;
  }
  void SetBaseline(std::shared_ptr<const RunAnalysis> run);

  // Call step() and memory() only while there is a run.
  const StepAnalysis& step() const { return run_->steps[step_]; }
  // Null while it is being worked out. The first call starts that work, and
  // MoreAnalysed is emitted when it is done.
  const RunMemory* memory();
  int step_index() const { return step_; }
  void SetStep(int index);

  const Selection& selection() const { return selection_; }
  // `call` is the span that was clicked to select its node, if any.
  void Select(const Selection& selection, const Span* call = nullptr);
  const Span* selected_call() const { return selected_call_; }
  // What the model says of the selected node. It is null until it has arrived.
  const std::shared_ptr<const proto::NodeDescription>& description() const {
    return description_;
  }
  void SetDescription(
      std::shared_ptr<const proto::NodeDescription> description);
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
  // The names of the matches: a run's from the costliest to the cheapest, or
  // else the model's. Without a filter, this is empty.
  const QStringList& matches() const { return match_names_; }
  // Selects the next of them, and wraps around after the last.
  void SelectNextMatch();

  // The devices that a scope may be pinned to, such as "CPU:1".
  const QStringList& pin_targets() const { return pin_targets_; }
  void set_pin_targets(const QStringList& devices) { pin_targets_ = devices; }

 Q_SIGNALS:
  // After this signal run() may be null, if the current run was deleted.
  void RunChanged();
  // Also emitted after RunChanged, if there is a run.
  void StepChanged();
  // Emitted when a very large run gets its timeline's summary, and its memory.
  void MoreAnalysed();
  void ModelChanged();
  void BaselineChanged();
  void SelectionChanged();
  void DescriptionChanged();
  void FilterChanged();
  // These ask to fetch or to watch a node's first output in the next run.
  void FetchRequested(const QString& node);
  void WatchRequested(const QString& node);
  // Asks to pin a scope in the next run. An empty device removes the pin.
  void PinRequested(const QString& scope, const QString& device);
  // Asks to apply changes to the options of the current run. With `tests`, the
  // old and the new options are then timed against each other.
  void ChangesRequested(const std::vector<stepscope::OptionChange>& changes,
                        bool tests);

 private:
  bool KnowsSelection() const;
  void FindSelected();
  void FindMatches();

  std::shared_ptr<const RunAnalysis> run_;
  std::shared_ptr<const ModelGraph> model_;
  std::shared_ptr<const RunAnalysis> baseline_;
  int step_ = 0;
  Selection selection_;
  const Span* selected_call_ = nullptr;
  std::shared_ptr<const proto::NodeDescription> description_;
  int selected_node_ = -1;
  std::vector<bool> is_selected_;
  QString filter_;
  std::vector<bool> matches_;
  QStringList match_names_;
  QStringList pin_targets_;
  std::shared_ptr<const RunMemory> memory_;
  LatestJob memory_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_VIEW_STATE_H_
