// The inspector's window: the model, the config form and the history on the
// left, the views in the centre, and the selection's details on the right. Its
// layout and theme are kept in QSettings.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_MAIN_WINDOW_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_MAIN_WINDOW_H_

#include <QtWidgets/QMainWindow>

#include "gui/models/workbench.h"

class QDockWidget;
class QMenu;

namespace stepscope::gui {

class ConfigMenu;
class FileMenu;
class MessageBanner;
class RunBar;
class RunViews;

class MainWindow : public QMainWindow {
 public:
  // `workbench` outlives the window.
  // `manual` is the folder of the manual.
  explicit MainWindow(Workbench& workbench,
                      const QString& manual = "docs/manual");

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

 private:
  QList<QDockWidget*> AddPanels(const FileMenu& file, const ConfigMenu& config);
  void AddViewMenu(RunBar& bar, const QList<QDockWidget*>& panels);
  void AddThemes(QMenu& menu);
  void FollowWorkbench();
  void FollowDaemon();
  void RestoreLayout();
  void ShowState();
  void CommitEditor();
  void AskForBatchSizes();

  Workbench& workbench_;
  MessageBanner* banner_;
  RunViews* views_;
  QAction* run_ = nullptr;
  QAction* cancel_ = nullptr;
  QAction* sweep_ = nullptr;
  int compare_view_ = 0;
  QMenu* record_ = nullptr;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_MAIN_WINDOW_H_
