// The menu of what can be done with the selected node or scope, in any view.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_NODE_MENU_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_NODE_MENU_H_

#include <QtCore/QPoint>

#include "gui/models/view_state.h"

class QMenu;
class QWidget;

namespace stepscope::gui {

// Whether the selection is a node or a name scope of the open model.
bool CanPin(const ViewState& state);
// Adds an entry for each device, and one that removes the pin.
void AddPinEntries(ViewState& state, QMenu& menu);

// Returns false, and shows nothing, unless a node or a name scope is selected.
// `position` is on the screen.
bool ShowNodeMenu(ViewState& state, QPoint position, QWidget* parent);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_NODE_MENU_H_
