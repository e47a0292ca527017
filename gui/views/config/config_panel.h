// The config form: a search box, the tree of settings, and the help, outcome or
// error of the current one; or else the same settings as text.

#ifndef STEPSCOPE_GUI_VIEWS_CONFIG_CONFIG_PANEL_H_
#define STEPSCOPE_GUI_VIEWS_CONFIG_CONFIG_PANEL_H_

#include <QtWidgets/QWidget>

#include "gui/models/options_model.h"

class QLineEdit;
class QTextBrowser;
class QToolButton;
class QTreeView;

namespace stepscope::gui {

class ConfigPanel : public QWidget {
 public:
  explicit ConfigPanel(OptionsModel& model);

  // Unfolds the form down to the field, and selects it.
  void Reveal(const QString& path);
  void RevealText();
  // Says whether to list the GPU's settings among the essentials.
  void SetHasGpu(bool has_gpu);

 private:
  void SetUpTree();
  void ApplySearch();
  // Hides the rows below `parent` that do not match; returns whether any does.
  bool FilterRows(const QModelIndex& parent, const QStringList& words);
  void Edit(const QModelIndex& index);
  void ShowHelp();

  OptionsModel& model_;
  QLineEdit* search_;
  QToolButton* changed_only_;
  QToolButton* as_text_;
  QTreeView* tree_;
  QTextBrowser* help_;
  // The error in the text that is being typed, if any.
  QString typing_error_;
  bool nothing_found_ = false;
  bool has_gpu_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_CONFIG_CONFIG_PANEL_H_
