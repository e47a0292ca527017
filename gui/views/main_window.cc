#include "gui/views/main_window.h"

#include <QtCore/QFileInfo>
#include <QtCore/QMimeData>
#include <QtGui/QDropEvent>
#include <QtGui/QShortcut>
#include <QtWidgets/QDockWidget>
#include <QtWidgets/QFileDialog>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QMenuBar>
#include <QtWidgets/QProgressBar>
#include <QtWidgets/QPushButton>
#include <QtWidgets/QSpinBox>
#include <QtWidgets/QStatusBar>
#include <QtWidgets/QToolBar>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QVBoxLayout>

#include "gui/models/text.h"
#include "gui/views/config_panel.h"
#include "gui/views/details_view.h"
#include "gui/views/history_panel.h"
#include "gui/views/message_banner.h"
#include "gui/views/model_panel.h"
#include "gui/views/run_views.h"
#include "gui/views/theme.h"

namespace stepscope::gui {
namespace {

// Empty unless exactly one local file is being dragged.
QString DraggedFile(const QDropEvent& event) {
  const QList<QUrl> urls = event.mimeData()->urls();
  return urls.size() == 1 ? urls.first().toLocalFile() : QString();
}

QPushButton* ButtonFor(QAction* action, const QString& name) {
  auto* button = new QPushButton(action->iconText());
  button->setObjectName(name);
  // It is disabled at once when pressed, which would throw the focus elsewhere.
  button->setFocusPolicy(Qt::NoFocus);
  button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
  button->setEnabled(action->isEnabled());
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  QObject::connect(action, &QAction::enabledChanged, button,
                   &QWidget::setEnabled);
  return button;
}

QDockWidget* Panel(const QString& title, QWidget* body,
                   const QList<QAction*>& actions = {}) {
  auto* bar = new QWidget;
  auto* layout = new QHBoxLayout(bar);
  layout->setContentsMargins(8, 2, 4, 2);
  layout->setSpacing(0);
  layout->addWidget(HeadingLabel(title), 1);
  layout->addStrut(bar->fontMetrics().height() + 10);
  for (QAction* action : actions) {
    auto* button = new QToolButton;
    button->setObjectName(action->objectName());
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    layout->addWidget(button);
  }
  auto* dock = new QDockWidget(title);
  dock->setFeatures(QDockWidget::NoDockWidgetFeatures);
  dock->setTitleBarWidget(bar);
  dock->setWidget(body);
  return dock;
}

}  // namespace

MainWindow::MainWindow(Workbench& workbench)
    : workbench_(workbench),
      banner_(new MessageBanner),
      views_(new RunViews(workbench.view_state())),
      phase_(MutedLabel()),
      progress_(new QProgressBar) {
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

  AddMenus();
  AddToolBar();
  AddPanels();
  FollowWorkbench();
  ShowState();
}

void MainWindow::AddMenus() {
  QMenu* file = menuBar()->addMenu("&File");
  open_ = file->addAction("&Open model…", QKeySequence::Open, this,
                          &MainWindow::OpenModel);
  file->addSeparator();
  open_config_ = file->addAction("Open &config…", QKeySequence("Ctrl+Shift+O"),
                                 this, &MainWindow::OpenConfig);
  open_config_->setIconText("Open…");
  save_config_ = file->addAction("&Save config…", QKeySequence::Save, this,
                                 &MainWindow::SaveConfig);
  save_config_->setIconText("Save…");
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  QMenu* run = menuBar()->addMenu("&Run");
  run_ = run->addAction("&Run", QKeySequence("Ctrl+R"), this, &MainWindow::Run);
  cancel_ = run->addAction("&Cancel", QKeySequence("Ctrl+."), &workbench_,
                           &Workbench::Cancel);
  run->addSeparator();
  load_settings_ = run->addAction("&Load the settings of the run on show",
                                  &workbench_, &Workbench::LoadShownSettings);
  load_settings_->setObjectName("load_settings");
  load_settings_->setIconText("Load settings");
}

void MainWindow::AddToolBar() {
  auto* steps = new QSpinBox;
  steps->setObjectName("steps");
  steps->setAccessibleName("Timed steps");
  steps->setRange(1, Workbench::kMaxSteps);
  steps->setValue(workbench_.steps());
  connect(steps, &QSpinBox::valueChanged, &workbench_, &Workbench::set_steps);

  progress_->setTextVisible(false);
  progress_->setFixedSize(160, 6);
  auto* status = new QWidget;
  status->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  auto* status_layout = new QHBoxLayout(status);
  status_layout->setContentsMargins(8, 0, 8, 0);
  status_layout->addWidget(progress_);
  status_layout->addWidget(phase_, 1);

  auto* filter = new QLineEdit;
  filter->setObjectName("filter");
  filter->setPlaceholderText("Filter nodes by name or op");
  filter->setClearButtonEnabled(true);
  filter->setFixedWidth(240);
  connect(filter, &QLineEdit::textChanged, &workbench_.view_state(),
          &ViewState::SetFilter);
  new QShortcut(QKeySequence::Find, this, filter, [filter] {
    filter->setFocus();
    filter->selectAll();
  });

  QToolBar* bar = addToolBar("Run");
  bar->setMovable(false);
  bar->addWidget(ButtonFor(run_, "run"));
  bar->addWidget(ButtonFor(cancel_, "cancel"));
  bar->addWidget(MutedLabel("  Timed steps"));
  bar->addWidget(steps);
  bar->addWidget(status);
  bar->addWidget(filter);
}

void MainWindow::AddPanels() {
  open_->setIconText("Open…");
  QDockWidget* model = Panel("Model", new ModelPanel(workbench_), {open_});
  QDockWidget* config = Panel("Config", new ConfigPanel(workbench_.options()),
                              {open_config_, save_config_});
  QDockWidget* history =
      Panel("History", new HistoryPanel(workbench_), {load_settings_});
  QDockWidget* details =
      Panel("Details", new DetailsView(workbench_.view_state()));
  for (QDockWidget* dock : {model, config, history}) {
    addDockWidget(Qt::LeftDockWidgetArea, dock);
  }
  addDockWidget(Qt::RightDockWidgetArea, details);
  resizeDocks({config, details}, {400, 240}, Qt::Horizontal);
  resizeDocks({config, history}, {416, 118}, Qt::Vertical);
}

void MainWindow::FollowWorkbench() {
  QLabel* daemon = MutedLabel();
  statusBar()->addPermanentWidget(daemon);
  statusBar()->setSizeGripEnabled(false);
  connect(&workbench_, &Workbench::Connected, this,
          [this, daemon](const QString& address) {
            daemon->setText(
                "Daemon: " +
                fontMetrics().elidedText(address, Qt::ElideMiddle, 400) + ' ');
          });
  connect(
      &workbench_, &Workbench::Reported, this,
      [this](const QString& message) { statusBar()->showMessage(message); });
  connect(&workbench_, &Workbench::Noticed, banner_,
          &MessageBanner::ShowNotice);
  connect(&workbench_, &Workbench::Failed, banner_, &MessageBanner::ShowError);
  connect(&workbench_, &Workbench::BusyChanged, this, &MainWindow::ShowState);
  connect(&workbench_.view_state(), &ViewState::RunChanged, this,
          [this] { load_settings_->setEnabled(true); });
  load_settings_->setEnabled(false);
  connect(&workbench_, &Workbench::Progressed, this,
          [this](const QString& phase, int done, int total) {
            progress_->setRange(0, total);
            progress_->setValue(done);
            phase_->setText(total > 0 ? QString("%1: step %2 of %3")
                                            .arg(phase, QString::number(done),
                                                 QString::number(total))
                                      : phase + "…");
          });
}

void MainWindow::ShowState() {
  const bool busy = workbench_.busy();
  open_->setEnabled(!busy);
  run_->setEnabled(workbench_.CanRun());
  cancel_->setEnabled(busy);
  progress_->setVisible(busy);
  phase_->clear();
  if (busy) {
    banner_->HideError();
    statusBar()->clearMessage();
  }
  if (!workbench_.model()) {
    setWindowTitle("Stepscope");
    views_->SetHint(
        busy ? "Opening the model…" : "Open a model",
        "Drop a graph or a SavedModel's folder here, or press Ctrl+O.");
    return;
  }
  const QString name = workbench_.model()->name;
  setWindowTitle(name + " – Stepscope");
  if (busy) return views_->SetHint("Working…", "Press Cancel to stop.");
  views_->SetHint(
      name + " is ready to run",
      "Press Run (Ctrl+R) to see where each step's time goes.\nThen change a "
      "setting and run again: the history keeps both.\n\nTo open your own "
      "model, drop it here or press Ctrl+O.");
}

void MainWindow::Run() {
  // An editor commits its text when it loses the focus.
  if (auto* editor = qobject_cast<QLineEdit*>(focusWidget()))
    editor->clearFocus();
  workbench_.Run();
}

void MainWindow::OpenModel() {
  const QString path = QFileDialog::getOpenFileName(this, "Open model");
  if (!path.isEmpty()) workbench_.OpenModel(path);
}

void MainWindow::OpenConfig() {
  const QString path = QFileDialog::getOpenFileName(this, "Open config");
  if (path.isEmpty()) return;
  const absl::Status status = workbench_.options().OpenConfig(path);
  if (!status.ok()) {
    return banner_->ShowError("Could not open the config",
                              ToQt(status.message()));
  }
  banner_->HideError();
  statusBar()->showMessage("Opened " + path);
}

void MainWindow::SaveConfig() {
  const QString path =
      QFileDialog::getSaveFileName(this, "Save config", config_path_);
  if (path.isEmpty()) return;
  const absl::Status status = workbench_.options().SaveConfig(path);
  if (!status.ok()) {
    return banner_->ShowError("Could not save the config",
                              ToQt(status.message()));
  }
  config_path_ = path;
  banner_->HideError();
  statusBar()->showMessage(
      "Saved the ConfigProto and the switches, without RunOptions, to " + path);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!workbench_.busy() && !DraggedFile(*event).isEmpty()) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
  }
}

void MainWindow::dropEvent(QDropEvent* event) {
  workbench_.OpenModel(DraggedFile(*event));
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::changeEvent(QEvent* event) {
  // Other clients add runs while the user is away from this window.
  if (event->type() == QEvent::ActivationChange && isActiveWindow()) {
    workbench_.RefreshHistory();
  }
  QMainWindow::changeEvent(event);
}

}  // namespace stepscope::gui
