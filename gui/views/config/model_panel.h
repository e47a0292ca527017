// The open model: its file, which of its parts to use, its inputs and what to
// fetch.

#ifndef STEPSCOPE_GUI_VIEWS_CONFIG_MODEL_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_CONFIG_MODEL_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/workbench.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace stepscope::gui {

class ModelPanel : public QWidget {
 public:
  explicit ModelPanel(Workbench& workbench);

 private:
  // Makes a box whose choice reopens the model with that field changed.
  QComboBox* PartChoice(const char* name, const QString& title,
                        QString ModelChoice::* field);
  void ShowModel();
  void ShowChoices();
  void AskForCheckpoint();

  Workbench& workbench_;
  QLabel* summary_;
  QFormLayout* parts_;
  QComboBox* tags_;
  QComboBox* signatures_;
  QPushButton* checkpoint_;
  QLineEdit* fetches_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_CONFIG_MODEL_PANEL_H_
