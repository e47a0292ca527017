// The open model: its file, its signature, its inputs and what to fetch.

#ifndef STEPSCOPE_GUI_VIEWS_CONFIG_MODEL_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_CONFIG_MODEL_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/workbench.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QTreeView;

namespace stepscope::gui {

class ModelPanel : public QWidget {
 public:
  explicit ModelPanel(Workbench& workbench);

 private:
  void ShowModel();
  void ShowSignature();
  void Edit(const QModelIndex& index);

  Workbench& workbench_;
  QLabel* summary_;
  QWidget* signature_row_;
  QComboBox* signatures_;
  QTreeView* inputs_;
  QLineEdit* fetches_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_CONFIG_MODEL_PANEL_H_
