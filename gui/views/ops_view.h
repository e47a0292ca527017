// The op table, by node or by op type.

#ifndef STEPSCOPE_GUI_VIEWS_OPS_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_OPS_VIEW_H_

#include <QtWidgets/QTreeView>
#include <QtWidgets/QWidget>

#include "gui/models/ops_model.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

class OpsTable : public QTreeView {
 public:
  explicit OpsTable(ViewState& state);

  void SetGrouping(OpsModel::Grouping grouping);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void MarkSelection();

  ViewState& state_;
  OpsModel* model_;
  bool marking_ = false;
};

// The table, with a switch between its groupings.
class OpsView : public QWidget {
 public:
  explicit OpsView(ViewState& state);
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OPS_VIEW_H_
