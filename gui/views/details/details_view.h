// All that is known of the selected node, op type, scope or range. The nodes
// that it names are links that select them.

#ifndef STEPSCOPE_GUI_VIEWS_DETAILS_DETAILS_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_DETAILS_DETAILS_VIEW_H_

#include <QtWidgets/QTextBrowser>

#include "gui/models/view_state.h"

namespace stepscope::gui {

class DetailsView : public QTextBrowser {
 public:
  explicit DetailsView(ViewState& state);

 protected:
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  void ShowSelection();

  ViewState& state_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_DETAILS_DETAILS_VIEW_H_
