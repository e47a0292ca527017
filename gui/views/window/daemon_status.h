// The status bar's line on the daemon: its devices, its memory and its GPUs'
// load.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_DAEMON_STATUS_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_DAEMON_STATUS_H_

#include <QtWidgets/QLabel>

#include "gui/models/daemon_link.h"

namespace stepscope::gui {

QLabel* DaemonStatusLabel(const DaemonLink& link);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_DAEMON_STATUS_H_
