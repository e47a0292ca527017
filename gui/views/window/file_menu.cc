#include "gui/views/window/file_menu.h"

#include <QtCore/QSettings>
#include <QtWidgets/QFileDialog>
#include <QtWidgets/QInputDialog>
#include <tuple>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/window/run_views.h"
#include "runtime/formats/file.h"
#include "runtime/profile/tuning/tune_report.h"

namespace stepscope::gui {
namespace {

constexpr const char* kRecentKey = "recent_files";
constexpr int kMaxRecentFiles = 10;

}  // namespace

FileMenu::FileMenu(Workbench& workbench, RunViews& views, QWidget* window)
    : QMenu("&File", window), workbench_(workbench), views_(views) {
  open_ = addAction("&Open model or trace…", QKeySequence::Open, this, [this] {
    ChooseFile("Open a model or a trace", {}, {},
               [this](const QString& path) { workbench_.Open(path); });
  });
  QAction* remote = addAction("Open a model on the &daemon's machine…", this,
                              &FileMenu::OpenRemote);
  AddRecentFiles();
  addSeparator();
  std::tie(open_config_, save_config_) =
      AddOpenAndSave(*this, OptionsPart::kConfig, "config");
  open_config_->setShortcut(QKeySequence("Ctrl+Shift+O"));
  save_config_->setShortcut(QKeySequence::Save);
  QMenu& others = *addMenu("Other o&ptions");
  AddOpenAndSave(others, OptionsPart::kRunOptions, "run_options");
  AddOpenAndSave(others, OptionsPart::kCallable, "callable_options");
  open_->setIconText("Open…");
  open_config_->setIconText("Open…");
  save_config_->setIconText("Save…");
  addSeparator();
  AddExports();
  addSeparator();
  addAction("&Quit", QKeySequence("Ctrl+Q"), window, &QWidget::close);
  connect(&workbench, &Workbench::BusyChanged, this, [this, remote] {
    for (QAction* action : {open_, remote})
      action->setEnabled(!workbench_.busy());
  });
}

void FileMenu::AddRecentFiles() {
  QMenu* recent = addMenu("Open &recent");
  recent->setObjectName("recent");
  connect(&workbench_, &Workbench::FileOpened, this, [](const QString& path) {
    QSettings settings;
    QStringList paths = settings.value(kRecentKey).toStringList();
    paths.removeAll(path);
    paths.prepend(path);
    settings.setValue(kRecentKey, paths.mid(0, kMaxRecentFiles));
  });
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : QSettings().value(kRecentKey).toStringList()) {
      recent
          ->addAction(QString(path).replace('&', "&&"), this,
                      [this, path] { workbench_.Open(path); })
          ->setEnabled(!workbench_.busy());
    }
    if (recent->isEmpty()) recent->addAction("Nothing yet")->setEnabled(false);
  });
}

void FileMenu::AddExports() {
  QMenu* exports = addMenu("&Export");
  const ViewState* state = &workbench_.view_state();
  const auto add = [&](const QString& text, const QString& extension,
                       const QStringList& filters, const OnChosen& write) {
    QAction* action = exports->addAction(text, this, [=, this] {
      const QString stem =
          state->run() ? QString("run%1").arg(state->run()->run_id) : "graph";
      ChooseOutput("Export", stem + '.' + extension, filters, write);
    });
    action->setEnabled(false);
    // A model that has not run has only its picture.
    for (const auto signal :
         {&ViewState::RunChanged, &ViewState::ModelChanged}) {
      connect(state, signal, action, [=] {
        action->setEnabled(state->run() ||
                           (extension == "png" && state->model()));
      });
    }
    action->setObjectName("export_" + extension);
    return action;
  };
  const auto run_as = [this](ExportFormat format) {
    return [this, format](const QString& path) {
      workbench_.history().Export(format, path);
    };
  };
  add("&Whole run, without values…", "stepscope",
      {"Stepscope run (*.stepscope)"}, run_as(ExportFormat::kRun));
  add("W&eb page…", "html", {"HTML (*.html)"}, run_as(ExportFormat::kHtml));
  add("&Trace for Perfetto…", "json", {"Chrome trace (*.json)"},
      run_as(ExportFormat::kChrome));
  add("&RunMetadata of this step…", "pb", {"RunMetadata (*.pb)"},
      run_as(ExportFormat::kRunMetadata));
  add("&Op table…", "csv", {"CSV (*.csv)"}, run_as(ExportFormat::kCsv));
  add("&Picture of this view…", "png", {"PNG (*.png)", "SVG (*.svg)"},
      [this](const QString& path) {
        Conclude(views_.SavePicture(path), "Could not export the view",
                 "Exported " + path);
      })
      ->setShortcut(QKeySequence("Ctrl+E"));
}

void FileMenu::SaveTunedConfig() {
  ChooseOutput(
      "Save the tuned config", "tuned.pbtxt",
      {"Text (*.pbtxt)", "JSON (*.json)", "Binary (*.pb)"},
      [this, result = workbench_.tuning().result()](const QString& path) {
        const std::string file = path.toStdString();
        Conclude(WriteFile(file, TunedConfig(result, FormatForName(file))),
                 "Could not save the config", "Saved " + path);
      });
}

void FileMenu::ChooseOutput(const QString& title, const QString& suggestion,
                            const QStringList& filters, OnChosen write,
                            std::optional<OptionsPart> part) {
  ChooseFile(
      title, suggestion, filters,
      [this, part, write = std::move(write)](const QString& path) {
        InputFiles files = workbench_.FilesInUse();
        for (const auto& [each, opened] : opened_paths_.asKeyValueRange())
          files.Add(opened.toStdString(), "a file of options");
        const absl::Status status =
            part && opened_paths_.value(*part) == path
                ? absl::OkStatus()
                : files.CheckNotReplacedBy(path.toStdString());
        if (status.ok()) return write(path);
        Q_EMIT workbench_.Failed("Nothing was saved", ToQt(status.message()));
      });
}

void FileMenu::ChooseFile(const QString& title, const QString& suggestion,
                          const QStringList& filters, OnChosen on_chosen) {
  auto* dialog = new QFileDialog(parentWidget(), title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  if (suggestion.isEmpty()) {
    dialog->setFileMode(QFileDialog::ExistingFile);
  } else {
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->selectFile(suggestion);
    const auto follow = [dialog](const QString& filter) {
      dialog->setDefaultSuffix(filter.section("*.", 1).chopped(1));
    };
    follow(filters.first());
    connect(dialog, &QFileDialog::filterSelected, dialog, follow);
  }
  connect(dialog, &QFileDialog::fileSelected, this, std::move(on_chosen));
  dialog->open();
}

void FileMenu::OpenRemote() {
  auto* dialog = new QInputDialog(parentWidget());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Open a model on the daemon's machine");
  dialog->setLabelText("The absolute path of its file or folder there:");
  connect(
      dialog, &QInputDialog::textValueSelected, this,
      [this](const QString& path) { workbench_.OpenModel({path.trimmed()}); });
  dialog->open();
}

std::pair<QAction*, QAction*> FileMenu::AddOpenAndSave(QMenu& menu,
                                                       OptionsPart part,
                                                       const QString& stem) {
  const QString name = QString(stem).replace('_', ' ');
  QAction* open = menu.addAction("Open " + name + "…", this, [=, this] {
    ChooseFile("Open " + name, {}, {}, [=, this](const QString& path) {
      const absl::Status status = workbench_.options().Open(part, path);
      if (status.ok()) opened_paths_[part] = path;
      Conclude(status, "Could not open the " + name, "Opened " + path);
    });
  });
  QAction* save = menu.addAction("Save " + name + "…", this, [=, this] {
    ChooseOutput(
        "Save " + name, saved_paths_.value(part, stem + ".pbtxt"),
        {"Text (*.pbtxt)", "JSON (*.json)", "Binary (*.pb)"},
        [=, this](const QString& path) {
          saved_paths_[part] = path;
          Conclude(workbench_.options().Save(part, path,
                                             FormatForName(path.toStdString())),
                   "Could not save the " + name,
                   "Saved only the " + name + " to " + path);
        },
        part);
  });
  open->setObjectName("open_" + stem);
  save->setObjectName("save_" + stem);
  return {open, save};
}

void FileMenu::Conclude(const absl::Status& status, const QString& failure,
                        const QString& success) {
  if (status.ok()) {
    Q_EMIT workbench_.Reported(success);
  } else {
    Q_EMIT workbench_.Failed(failure, ToQt(status.message()));
  }
}

}  // namespace stepscope::gui
