// What all views share: the run on show, one selection and one filter. A view
// changes this and follows it, and never talks to another view.

#ifndef STEPSCOPE_GUI_MODELS_VIEW_STATE_H_
#define STEPSCOPE_GUI_MODELS_VIEW_STATE_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <memory>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

// A node, or all nodes of an op type, or nothing. It is kept by name, so that
// it survives a change of run.
struct Selection {
  bool Contains(const NodeProfile& candidate) const {
    return node.isEmpty() ? !op_type.isEmpty() && candidate.op == op_type
                          : candidate.name == node;
  }
  bool operator==(const Selection&) const = default;

  QString node;
  QString op_type;
};

class ViewState : public QObject {
  Q_OBJECT

 public:
  // Null until there is a run to show.
  const std::shared_ptr<const RunAnalysis>& run() const { return run_; }
  // `run` is not null.
  void SetRun(std::shared_ptr<const RunAnalysis> run);

  const Selection& selection() const { return selection_; }
  void Select(const Selection& selection);
  // Null unless the selection is a node of this run.
  const NodeProfile* selected_node() const;

  const QString& filter() const { return filter_; }
  void SetFilter(const QString& text);
  // Whether the node's name, its op or the name of a node fused into it
  // contains the filter, in any case.
  bool Matches(const NodeProfile& node) const;

 Q_SIGNALS:
  void RunChanged();
  void SelectionChanged();
  void FilterChanged();

 private:
  std::shared_ptr<const RunAnalysis> run_;
  Selection selection_;
  QString filter_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_VIEW_STATE_H_
