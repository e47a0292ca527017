// The options as text protos, kept in step with the form. At each keystroke,
// valid text is applied, and invalid text gets an error below the editor and
// keeps the model from running.

#ifndef STEPSCOPE_GUI_VIEWS_CONFIG_OPTIONS_TEXT_H_
#define STEPSCOPE_GUI_VIEWS_CONFIG_OPTIONS_TEXT_H_

#include <QtWidgets/QWidget>

#include "gui/models/options_model.h"

class QComboBox;
class QLabel;
class QPlainTextEdit;

namespace stepscope::gui {

class OptionsText : public QWidget {
 public:
  explicit OptionsText(OptionsModel& model);

 private:
  OptionsModel::Part part() const;
  void Load();
  void Apply();

  OptionsModel& model_;
  QComboBox* parts_;
  QPlainTextEdit* editor_;
  QLabel* error_;
  bool syncing_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_CONFIG_OPTIONS_TEXT_H_
