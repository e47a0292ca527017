// Edits a map or a repeated field of the config form as a table.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_LIST_DIALOG_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_LIST_DIALOG_H_

#include <QtCore/QModelIndex>
#include <QtWidgets/QDialog>
#include <vector>

#include "gui/models/options_model.h"

class QLabel;
class QTableWidget;

namespace stepscope::gui {

class ListDialog : public QDialog {
 public:
  ListDialog(OptionsModel& model, const QModelIndex& list, QWidget* parent);

  // Stays open, with the reason, if the rows are not valid.
  void accept() override;

 private:
  void AddRow(const QStringList& cells);

  OptionsModel& model_;
  QModelIndex list_;
  std::vector<OptionField> columns_;
  QTableWidget* table_;
  QLabel* error_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_LIST_DIALOG_H_
