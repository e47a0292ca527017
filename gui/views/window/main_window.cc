#include "gui/views/window/main_window.h"

#include <QtCore/QMimeData>
#include <QtCore/QSettings>
#include <QtGui/QActionGroup>
#include <QtGui/QDropEvent>
#include <QtGui/QRegularExpressionValidator>
#include <QtGui/QScreen>
#include <QtWidgets/QDockWidget>
#include <QtWidgets/QInputDialog>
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
#include "gui/views/window/daemon_status.h"
#include "gui/views/window/file_menu.h"
#include "gui/views/window/help_menu.h"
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

MainWindow::MainWindow(Workbench& workbench, const QString& manual)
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
  // On a small screen, the title bar and the frame need room too.
  resize(QSize(1280, 720).boundedTo(screen()->availableSize() - QSize(16, 48)));

  auto* file = new FileMenu(workbench, *views_, this);
  auto* config = new ConfigMenu(workbench, this);
  auto* compare = new CompareView(workbench);
  compare_view_ = views_->AddView(compare, "Compare", /*needs_run=*/true);
  const int tune = views_->AddView(
      new TuneView(workbench, [file] { file->SaveTunedConfig(); }), "Tune",
      /*needs_run=*/false);
  connect(&workbench.comparison(), &ComparisonModel::PairShown, this,
          [this] { views_->ShowView(compare_view_); });
  connect(&workbench, &Workbench::SweepFinished, this, [this, compare] {
    compare->ShowSweep();
    views_->ShowView(compare_view_);
  });
  menuBar()->addMenu(file);
  menuBar()->addMenu(config);
  QMenu* run = menuBar()->addMenu("&Run");
  run_ = run->addAction("&Run", QKeySequence("Ctrl+R"), this, [this] {
    CommitEditor();
    workbench_.Run();
  });
  cancel_ = run->addAction("&Cancel", QKeySequence("Ctrl+."), &workbench_,
                           &Workbench::Cancel);
  run->addSeparator();
  run->addAction("&Tune…", this, [this, tune] { views_->ShowView(tune); });
  sweep_ = run->addAction("Sweep &batch sizes…", this,
                          &MainWindow::AskForBatchSizes);
  record_ = run->addMenu("Record an &eager program");
  for (const int seconds : {1, 5, 30})
    record_->addAction(QString("For %1 s").arg(seconds), &workbench_,
                       [this, seconds] { workbench_.RecordEager(seconds); });
  auto* bar = new RunBar(workbench, run_, cancel_);
  addToolBar(bar);
  AddViewMenu(*bar, AddPanels(*file, *config));
  menuBar()->addMenu(new HelpMenu(manual, this));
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
  connect(&workbench_, &Workbench::TextAtFault, form, &ConfigPanel::RevealText);
  connect(&workbench_.link(), &DaemonLink::FactsChanged, form, [this, form] {
    form->SetHasGpu(workbench_.link().facts().has_gpu());
  });
  auto* runs =
      new HistoryPanel(workbench_, [this] { views_->ShowView(compare_view_); });
  QDockWidget* model =
      Panel("Model", new ModelPanel(workbench_), {file.open()});
  QDockWidget* settings =
      Panel("Config", form,
            {config.presets(), file.open_config(), file.save_config()});
  QDockWidget* history =
      Panel("History", runs, {config.load_settings(), config.reopen()},
            runs->CreateFilter());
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
  const DaemonLink* link = &workbench_.link();
  statusBar()->addPermanentWidget(DaemonStatusLabel(*link));
  const auto with_lost_work = [this](const QString& text) {
    return (text + '\n' + workbench_.lost_work()).trimmed();
  };
  connect(link, &DaemonLink::Noticed, banner_, &MessageBanner::ShowNotice);
  connect(link, &DaemonLink::Lost, this, [=, this](const QString& why) {
    banner_->ShowError(
        "The daemon does not answer",
        with_lost_work(why +
                       "\nYour settings are kept, and the window connects "
                       "again as soon as it can."));
  });
  connect(link, &DaemonLink::Regained, this, [=, this] {
    banner_->ShowNotice(
        with_lost_work("The daemon was gone, and is back. Your settings are as "
                       "you left them."));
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
  sweep_->setEnabled(workbench_.CanRun());
  cancel_->setEnabled(busy);
  record_->setEnabled(!busy);
  if (busy) {
    banner_->HideError();
    statusBar()->clearMessage();
  }
  setWindowTitle(workbench_.model() ? workbench_.model()->name + " – Stepscope"
                                    : "Stepscope");
  views_->SetHint(
      busy ? "Opening…" : "Open a model or a trace",
      "Drop a graph, a SavedModel's folder or a trace here, or press Ctrl+O.");
}

// An editor commits its text when it loses the focus.
void MainWindow::CommitEditor() {
  if (auto* editor = qobject_cast<QLineEdit*>(focusWidget()))
    editor->clearFocus();
}

void MainWindow::AskForBatchSizes() {
  CommitEditor();
  auto* dialog = new QInputDialog(this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Sweep batch sizes");
  dialog->setLabelText("Run the model at each of these batch sizes:");
  dialog->setTextValue("1, 8, 32");
  dialog->findChild<QLineEdit*>()->setValidator(new QRegularExpressionValidator(
      QRegularExpression(R"([1-9]\d{0,6}([, ]+([1-9]\d{0,6})?)*)"), dialog));
  connect(dialog, &QInputDialog::textValueSelected, this,
          [this](const QString& text) {
            std::vector<int64_t> sizes;
            for (const QString& size :
                 text.split(QRegularExpression("[, ]"), Qt::SkipEmptyParts))
              sizes.push_back(size.toLongLong());
            workbench_.SweepBatches(sizes);
          });
  dialog->open();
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
