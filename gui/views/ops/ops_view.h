// The op table by node, op type or name scope, above a chart of the same times.

#ifndef STEPSCOPE_GUI_VIEWS_OPS_OPS_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_OPS_OPS_VIEW_H_

#include <QtWidgets/QWidget>

#include "gui/models/view_state.h"

namespace stepscope::gui {

class OpsView : public QWidget {
 public:
  explicit OpsView(ViewState& state);
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OPS_OPS_VIEW_H_
