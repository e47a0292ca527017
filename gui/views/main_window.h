// The inspector's window: the model, the config form and the history on the
// left, the views in the centre, and the selection's details on the right.

#ifndef STEPSCOPE_GUI_VIEWS_MAIN_WINDOW_H_
#define STEPSCOPE_GUI_VIEWS_MAIN_WINDOW_H_

#include <QtWidgets/QMainWindow>

#include "gui/models/workbench.h"

class QLabel;
class QProgressBar;

namespace stepscope::gui {

class MessageBanner;
class RunViews;

class MainWindow : public QMainWindow {
 public:
  // `workbench` outlives the window.
  explicit MainWindow(Workbench& workbench);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  void AddMenus();
  void AddToolBar();
  void AddPanels();
  void FollowWorkbench();
  void ShowState();

  void Run();
  void OpenModel();
  void OpenConfig();
  void SaveConfig();

  Workbench& workbench_;
  MessageBanner* banner_;
  RunViews* views_;
  QLabel* phase_;
  QProgressBar* progress_;
  QAction* open_ = nullptr;
  QAction* open_config_ = nullptr;
  QAction* save_config_ = nullptr;
  QAction* run_ = nullptr;
  QAction* cancel_ = nullptr;
  QAction* load_settings_ = nullptr;
  QString config_path_ = "config.pbtxt";
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_MAIN_WINDOW_H_
