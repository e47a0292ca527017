// Starts a search for a better config, and shows its trials as they arrive.

#ifndef STEPSCOPE_GUI_VIEWS_TUNE_TUNE_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_TUNE_TUNE_VIEW_H_

#include <QtWidgets/QWidget>

#include "gui/models/text_table.h"
#include "gui/models/workbench.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QSpinBox;
class QToolButton;

namespace stepscope::gui {

class DataTable;
class TrialPlot;

class TuneView : public QWidget {
 public:
  // `save` asks where to write the result.
  TuneView(Workbench& workbench, const std::function<void()>& save);

 private:
  QLayout* CreateForm();
  void Start();
  void ShowControls();
  void ShowTrials();
  QString Summary() const;

  Workbench& workbench_;
  const TuningModel& model_;
  TextTable rows_;
  QComboBox* goal_;
  QSpinBox* budget_;
  QSpinBox* memory_;
  QSpinBox* clients_;
  QLineEdit* batches_;
  QCheckBox* precision_;
  QToolButton* start_;
  QLabel* summary_;
  QWidget* result_bar_;
  DataTable* table_;
  TrialPlot* plot_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_TUNE_TUNE_VIEW_H_
