// The open model's inputs. A click edits a shape, or offers the sources of
// values.

#ifndef STEPSCOPE_GUI_VIEWS_CONFIG_INPUTS_TABLE_H_
#define STEPSCOPE_GUI_VIEWS_CONFIG_INPUTS_TABLE_H_

#include <QtWidgets/QTreeView>

#include "gui/models/workbench.h"

namespace stepscope::gui {

class InputsTable : public QTreeView {
 public:
  // `on_checked` gets what is wrong with a shape while it is typed, or "".
  InputsTable(Workbench& workbench,
              const std::function<void(const QString& error)>& on_checked);

 private:
  void FitRows();
  void Edit(const QModelIndex& index);
  void AskForConstant(const QPersistentModelIndex& input);
  void AskForPath(const QString& title, bool is_folder,
                  std::function<void(const QString&)> on_chosen);

  Workbench& workbench_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_CONFIG_INPUTS_TABLE_H_
