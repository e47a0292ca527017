#include "gui/views/config/config_menu.h"

#include <QtGui/QClipboard>
#include <QtGui/QGuiApplication>

#include "absl/log/check.h"
#include "gui/models/presets.h"

namespace stepscope::gui {

ConfigMenu::ConfigMenu(Workbench& workbench, QWidget* window)
    : QMenu("&Config", window) {
  OptionsModel* options = &workbench.options();
  QAction* undo =
      addAction("&Undo", QKeySequence::Undo, options, &OptionsModel::Undo);
  QAction* redo = addAction("&Redo", QKeySequence("Ctrl+Shift+Z"), options,
                            &OptionsModel::Redo);
  addSeparator();
  QMenu* presets = addMenu("&Presets");
  presets->setObjectName("presets");
  presets->setToolTipsVisible(true);
  presets_ = presets->menuAction();
  for (const Preset& preset : kPresets) {
    presets
        ->addAction(preset.name, options,
                    [options, &preset] {
                      CHECK_OK(options->SetText(OptionsModel::Part::kConfig,
                                                preset.config));
                    })
        ->setToolTip(preset.purpose);
  }
  load_settings_ = addAction("&Load the settings of the selected run",
                             &workbench, &Workbench::LoadShownSettings);
  load_settings_->setObjectName("load_settings");
  load_settings_->setIconText("Load settings");
  reopen_ = addAction("Re&open the selected run", &workbench,
                      &Workbench::ReopenShownRun);
  reopen_->setObjectName("reopen");
  reopen_->setIconText("Reopen");
  reopen_->setToolTip(
      "Opens the run's model, with its inputs, fetches and settings");
  QAction* reset =
      addAction("Reset &all", options, [options] { options->Reset({}); });
  addSeparator();
  addAction(
      "Copy as P&ython", QKeySequence("Ctrl+Shift+C"), this, [&workbench] {
        if (const QString error = workbench.options().FirstError();
            !error.isEmpty()) {
          Q_EMIT workbench.Failed("Nothing was copied", error);
          return;
        }
        QGuiApplication::clipboard()->setText(workbench.options().ToPython());
        Q_EMIT workbench.Reported("Copied the settings as Python");
      });

  const auto enable = [=, this, &workbench] {
    undo->setEnabled(options->CanUndo());
    redo->setEnabled(options->CanRedo());
    reset->setEnabled(options->IsChanged({}));
    load_settings_->setEnabled(workbench.view_state().run() != nullptr);
    reopen_->setEnabled(workbench.CanReopen());
  };
  connect(&workbench, &Workbench::BusyChanged, this, enable);
  connect(options, &OptionsModel::OptionsChanged, this, enable);
  connect(&workbench.view_state(), &ViewState::RunChanged, this, enable);
  enable();
}

}  // namespace stepscope::gui
