// The Config menu: undo and redo, presets, and the settings as Python.

#ifndef STEPSCOPE_GUI_VIEWS_CONFIG_CONFIG_MENU_H_
#define STEPSCOPE_GUI_VIEWS_CONFIG_CONFIG_MENU_H_

#include <QtWidgets/QMenu>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class ConfigMenu : public QMenu {
 public:
  ConfigMenu(Workbench& workbench, QWidget* window);

  // These actions also appear in the panels' title bars.
  QAction* presets() const { return presets_; }
  QAction* load_settings() const { return load_settings_; }
  QAction* reopen() const { return reopen_; }

 private:
  QAction* presets_;
  QAction* load_settings_;
  QAction* reopen_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_CONFIG_CONFIG_MENU_H_
