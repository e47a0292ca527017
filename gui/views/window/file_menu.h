// The File menu and its dialogs: opening models, traces and configs, saving
// configs, and exporting the current run.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_FILE_MENU_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_FILE_MENU_H_

#include <QtCore/QMap>
#include <QtWidgets/QMenu>
#include <functional>
#include <optional>
#include <utility>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class RunViews;

class FileMenu : public QMenu {
 public:
  FileMenu(Workbench& workbench, RunViews& views, QWidget* window);

  // These actions also appear in the panels' title bars.
  QAction* open() const { return open_; }
  QAction* open_config() const { return open_config_; }
  QAction* save_config() const { return save_config_; }

  // Asks where to write what tuning recommends.
  void SaveTunedConfig();

 private:
  using OnChosen = std::function<void(const QString& path)>;

  void AddRecentFiles();
  void AddExports();
  // Asks where to save, and refuses a file that is in use. An opened options
  // file counts as in use, unless the same `part` is being saved back to it.
  void ChooseOutput(const QString& title, const QString& suggestion,
                    const QStringList& filters, OnChosen write,
                    std::optional<OptionsPart> part = {});
  // Asks for a file to save if `suggestion` is not empty, and otherwise for a
  // file to open. Each of `filters` has one extension.
  void ChooseFile(const QString& title, const QString& suggestion,
                  const QStringList& filters, OnChosen on_chosen);
  void OpenRemote();
  // `stem` names the actions, and the file that is suggested.
  std::pair<QAction*, QAction*> AddOpenAndSave(QMenu& menu, OptionsPart part,
                                               const QString& stem);
  void Conclude(const absl::Status& status, const QString& failure,
                const QString& success);

  Workbench& workbench_;
  RunViews& views_;
  QAction* open_;
  QAction* open_config_;
  QAction* save_config_;
  QMap<OptionsPart, QString> opened_paths_;
  QMap<OptionsPart, QString> saved_paths_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_FILE_MENU_H_
