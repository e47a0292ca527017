#include "gui/views/window/main_window.h"

#include <QtCore/QMimeData>
#include <QtCore/QSettings>
#include <QtGui/QActionGroup>
#include <QtGui/QDropEvent>
#include <QtWidgets/QDockWidget>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QMenuBar>
#include <QtWidgets/QSplitter>
#include <QtWidgets/QStatusBar>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QVBoxLayout>

#include "gui/models/text.h"
#include "gui/views/compare/compare_view.h"
#include "gui/views/config/config_menu.h"
#include "gui/views/config/config_panel.h"
#include "gui/views/config/model_panel.h"
#include "gui/views/details/details_view.h"
#include "gui/views/history/history_panel.h"
#include "gui/views/tune/tune_view.h"
#include "gui/views/widgets/message_banner.h"
#include "gui/views/widgets/theme.h"
#include "gui/views/window/file_menu.h"
#include "gui/views/window/run_bar.h"
#include "gui/views/window/run_views.h"

namespace stepscope::gui {
namespace {

// Empty unless exactly one local file is being dragged.
QString DraggedFile(const QDropEvent& event) {
  const QList<QUrl> urls = event.mimeData()->urls();
  return urls.size() == 1 ? urls.first().toLocalFile() : QString();
}

QDockWidget* Panel(const QString& title, QWidget* body,
                   const QList<QAction*>& actions = {},
                   QWidget* control = nullptr) {
  auto* bar = new QWidget;
  auto* layout = new QHBoxLayout(bar);
  layout->setContentsMargins(8, 2, 4, 2);
  layout->setSpacing(0);
  layout->addWidget(HeadingLabel(title), 1);
  layout->addStrut(bar->fontMetrics().height() + 10);
  if (control != nullptr) layout->addWidget(control);
  for (QAction* action : actions) {
    auto* button = new QToolButton;
    button->setObjectName(action->objectName());
    button->setDefaultAction(action);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setAutoRaise(true);
    layout->addWidget(button);
  }
  auto* dock = new QDockWidget(title);
  dock->setObjectName(title + " panel");
  dock->setFeatures(QDockWidget::DockWidgetClosable);
  dock->setTitleBarWidget(bar);
  dock->setWidget(body);
  return dock;
}

}  // namespace

MainWindow::MainWindow(Workbench& workbench)
    : workbench_(workbench),
      banner_(new MessageBanner),
      views_(new RunViews(workbench.view_state())) {
  auto* centre = new QWidget;
  auto* layout = new QVBoxLayout(centre);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(banner_);
  layout->addWidget(views_, 1);
  setCentralWidget(centre);
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  resize(1280, 720);

  auto* file = new FileMenu(workbench, *views_, this);
  auto* config = new ConfigMenu(workbench, this);
  const int compare = views_->AddView(new CompareView(workbench), "Compare",
                                      /*needs_run=*/true);
  const int tune = views_->AddView(
      new TuneView(workbench, [file] { file->SaveTunedConfig(); }), "Tune",
      /*needs_run=*/false);
  connect(&workbench.comparison(), &ComparisonModel::PairShown, this,
          [this, compare] { views_->ShowView(compare); });
  menuBar()->addMenu(file);
  menuBar()->addMenu(config);
  QMenu* run = menuBar()->addMenu("&Run");
  run_ = run->addAction("&Run", QKeySequence("Ctrl+R"), this, &MainWindow::Run);
  cancel_ = run->addAction("&Cancel", QKeySequence("Ctrl+."), &workbench_,
                           &Workbench::Cancel);
  run->addSeparator();
  run->addAction("&Tune…", this, [this, tune] { views_->ShowView(tune); });
  record_ = run->addMenu("Record an &eager program");
  for (const int seconds : {1, 5, 30})
    record_->addAction(QString("For %1 s").arg(seconds), &workbench_,
                       [this, seconds] { workbench_.RecordEager(seconds); });
  auto* bar = new RunBar(workbench, run_, cancel_);
  addToolBar(bar);
  AddViewMenu(*bar, AddPanels(*file, *config));
  FollowWorkbench();
  FollowDaemon();
  RestoreLayout();
  ShowState();
  views_->setFocus();
}

QList<QDockWidget*> MainWindow::AddPanels(const FileMenu& file,
                                          const ConfigMenu& config) {
  auto* form = new ConfigPanel(workbench_.options());
  connect(&workbench_, &Workbench::FieldAtFault, form, &ConfigPanel::Reveal);
  auto* runs = new HistoryPanel(workbench_);
  QDockWidget* model =
      Panel("Model", new ModelPanel(workbench_), {file.open()});
  QDockWidget* settings =
      Panel("Config", form,
            {config.presets(), file.open_config(), file.save_config()});
  QDockWidget* history =
      Panel("History", runs, {config.load_settings()}, runs->CreateFilter());
  QDockWidget* details =
      Panel("Details", new DetailsView(workbench_.view_state()));
  for (QDockWidget* dock : {model, settings, history})
    addDockWidget(Qt::LeftDockWidgetArea, dock);
  addDockWidget(Qt::RightDockWidgetArea, details);
  resizeDocks({settings, details}, {390, 220}, Qt::Horizontal);
  resizeDocks({settings, history}, {400, 134}, Qt::Vertical);
  return {model, settings, history, details};
}

void MainWindow::AddViewMenu(RunBar& bar, const QList<QDockWidget*>& panels) {
  QMenu* menu = menuBar()->addMenu("&View");
  const QStringList titles = views_->Titles();
  for (int i = 0; i < titles.size(); ++i)
    menu->addAction(titles[i], QKeySequence(QString("Ctrl+%1").arg(i + 1)),
                    this, [this, i] { views_->ShowView(i); });
  menu->addSeparator();
  menu->addAction("&Filter nodes", QKeySequence::Find, &bar,
                  &RunBar::FocusFilter);
  menu->addAction("&Next match", QKeySequence("F3"), &workbench_.view_state(),
                  &ViewState::SelectNextMatch);
  menu->addSeparator();
  for (QDockWidget* panel : panels) menu->addAction(panel->toggleViewAction());
  menu->addSeparator();
  AddThemes(*menu->addMenu("&Theme"));
}

void MainWindow::AddThemes(QMenu& menu) {
  auto* group = new QActionGroup(this);
  const QString saved = QSettings().value("theme", "System").toString();
  for (const auto& [name, choice] : {std::pair("System", ThemeChoice::kSystem),
                                     std::pair("Light", ThemeChoice::kLight),
                                     std::pair("Dark", ThemeChoice::kDark)}) {
    QAction* action = menu.addAction(name, this, [name, choice] {
      QSettings().setValue("theme", name);
      ApplyTheme(choice);
    });
    action->setObjectName(name);
    action->setCheckable(true);
    action->setChecked(saved == name);
    group->addAction(action);
    if (saved == name) ApplyTheme(choice);
  }
}

void MainWindow::FollowWorkbench() {
  statusBar()->setSizeGripEnabled(false);
  connect(&workbench_, &Workbench::Reported, this,
          [this](const QString& message) {
            if (workbench_.link().connected()) banner_->HideError();
            statusBar()->showMessage(message);
          });
  connect(&workbench_, &Workbench::Failed, banner_, &MessageBanner::ShowError);
  connect(&workbench_, &Workbench::BusyChanged, this, &MainWindow::ShowState);
}

void MainWindow::FollowDaemon() {
  QLabel* status = MutedLabel("Connecting to the daemon… ");
  status->setObjectName("daemon");
  statusBar()->addPermanentWidget(status);
  const DaemonLink* link = &workbench_.link();
  connect(link, &DaemonLink::FactsChanged, this, [link, status] {
    if (!link->connected()) return status->setText("No daemon; trying again ");
    const DaemonFacts& facts = link->facts();
    status->setText(QString("Daemon on %1  ·  %2  ·  tensors: %3 of %4 ")
                        .arg(facts.host_name, facts.devices.join(", "),
                             BytesText(facts.tensor_bytes_in_use),
                             BytesText(facts.tensor_bytes_limit)));
    status->setToolTip(PlainToolTip(facts.address + '\n' +
                                    facts.device_descriptions.join('\n')));
  });
  connect(link, &DaemonLink::Noticed, banner_, &MessageBanner::ShowNotice);
  connect(link, &DaemonLink::Lost, this, [this](const QString& why) {
    banner_->ShowError("The daemon does not answer",
                       why +
                           "\nYour settings are kept, and the window connects "
                           "again as soon as it can.");
  });
  connect(link, &DaemonLink::Regained, this, [this] {
    banner_->ShowNotice(
        "The daemon was gone, and is back. Your settings are as you left "
        "them.");
  });
}

void MainWindow::RestoreLayout() {
  const QSettings settings;
  restoreGeometry(settings.value("geometry").toByteArray());
  restoreState(settings.value("panels").toByteArray());
  for (QSplitter* splitter : views_->findChildren<QSplitter*>())
    splitter->restoreState(
        settings.value(splitter->objectName()).toByteArray());
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("panels", saveState());
  for (const QSplitter* splitter : views_->findChildren<QSplitter*>())
    settings.setValue(splitter->objectName(), splitter->saveState());
  QMainWindow::closeEvent(event);
}

void MainWindow::ShowState() {
  const bool busy = workbench_.busy();
  run_->setEnabled(workbench_.CanRun());
  cancel_->setEnabled(busy);
  record_->setEnabled(!busy);
  if (busy) {
    banner_->HideError();
    statusBar()->clearMessage();
  }
  if (!workbench_.model()) {
    setWindowTitle("Stepscope");
    views_->SetHint(busy ? "Opening…" : "Open a model or a trace",
                    "Drop a graph, a SavedModel's folder or a trace here, or "
                    "press Ctrl+O.");
    return;
  }
  const QString name = workbench_.model()->name;
  setWindowTitle(name + " – Stepscope");
  if (busy) return views_->SetHint("Working…", "Press Cancel to stop.");
  views_->SetHint(
      name + " is ready to run",
      "Press Run (Ctrl+R) to see where each step's time goes.\nThen change a "
      "setting and run again: the history keeps both.\n\nTo open your own "
      "model or a trace, drop it here or press Ctrl+O.");
}

void MainWindow::Run() {
  // An editor commits its text when it loses the focus.
  if (auto* editor = qobject_cast<QLineEdit*>(focusWidget()))
    editor->clearFocus();
  workbench_.Run();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!workbench_.busy() && !DraggedFile(*event).isEmpty()) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
  }
}

void MainWindow::dropEvent(QDropEvent* event) {
  workbench_.Open(DraggedFile(*event));
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

}  // namespace stepscope::gui
