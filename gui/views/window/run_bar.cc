#include "gui/views/window/run_bar.h"

#include <QtWidgets/QHBoxLayout>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QProgressBar>
#include <QtWidgets/QPushButton>
#include <QtWidgets/QSpinBox>

#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

QPushButton* ButtonFor(QAction* action, const QString& name) {
  auto* button = new QPushButton(action->iconText());
  button->setObjectName(name);
  // The button is disabled as soon as it is pressed, which would throw the
  // focus elsewhere.
  button->setFocusPolicy(Qt::NoFocus);
  button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
  button->setEnabled(action->isEnabled());
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  QObject::connect(action, &QAction::enabledChanged, button,
                   &QWidget::setEnabled);
  return button;
}

}  // namespace

RunBar::RunBar(Workbench& workbench, QAction* run, QAction* cancel)
    : QToolBar("Run") {
  setObjectName("run_bar");
  setMovable(false);
  addWidget(ButtonFor(run, "run"));
  addWidget(ButtonFor(cancel, "cancel"));
  Launch& launch = workbench.launch();
  AddCount("warmup", "Warm-up", 0, Launch::kMaxWarmupSteps,
           launch.warmup_steps);
  AddCount("steps", "Timed", 1, Launch::kMaxTimedSteps, launch.timed_steps);
  AddCount("traced", "Traced", 0, Launch::kMaxTracedSteps, launch.traced_steps);

  auto* engine = new QLineEdit;
  engine->setObjectName("engine");
  engine->setAccessibleName("Engine");
  engine->setPlaceholderText("Stepscope");
  engine->setToolTip(
      "Empty for Stepscope's runtime, or grpc://HOST:PORT of a TensorFlow "
      "server");
  engine->setFixedWidth(120);
  connect(&workbench, &Workbench::LaunchChanged, engine,
          [engine, &launch] { engine->setText(launch.engine); });
  connect(engine, &QLineEdit::textChanged, this,
          [&launch](const QString& text) { launch.engine = text; });
  addWidget(MutedLabel(" Engine"));
  addWidget(engine);
  AddProgress(workbench);

  auto* filter = new QLineEdit;
  filter->setObjectName("filter");
  filter->setAccessibleName("Filter nodes");
  filter->setPlaceholderText("Filter nodes by name or op");
  filter->setToolTip("Return selects the next match");
  filter->setClearButtonEnabled(true);
  filter->setFixedWidth(190);
  ViewState* state = &workbench.view_state();
  connect(filter, &QLineEdit::textChanged, state, &ViewState::SetFilter);
  connect(filter, &QLineEdit::returnPressed, state,
          &ViewState::SelectNextMatch);
  QLabel* count = MutedLabel();
  count->setObjectName("matches");
  for (const auto signal :
       {&ViewState::FilterChanged, &ViewState::SelectionChanged,
        &ViewState::RunChanged, &ViewState::ModelChanged}) {
    connect(state, signal, count, [state, count] {
      const qsizetype position =
          state->matches().indexOf(state->selection().node);
      count->setText(state->filter().isEmpty()
                         ? QString()
                         : (position >= 0 ? QString("%1 of ").arg(position + 1)
                                          : QString()) +
                               Counted(state->matches().size(), "match"));
    });
  }
  addWidget(count);
  filter_ = filter;
  addWidget(filter);
}

void RunBar::FocusFilter() { filter_->setFocus(Qt::ShortcutFocusReason); }

void RunBar::AddCount(const char* name, const QString& label, int least,
                      int most, int& count) {
  auto* number = new QSpinBox;
  number->setObjectName(name);
  number->setAccessibleName(label + " steps");
  number->setToolTip(label + " steps");
  number->setRange(least, most);
  number->setValue(count);
  number->setFixedWidth(fontMetrics().horizontalAdvance("00000") + 24);
  connect(number, &QSpinBox::valueChanged, this,
          [&count](int value) { count = value; });
  addWidget(MutedLabel(' ' + label));
  addWidget(number);
}

void RunBar::AddProgress(Workbench& workbench) {
  auto* progress = new QProgressBar;
  progress->setAccessibleName("Progress");
  progress->setTextVisible(false);
  progress->setFixedSize(80, 6);
  QLabel* phase = MutedLabel();
  phase->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* status = new QWidget;
  status->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  auto* layout = new QHBoxLayout(status);
  layout->setContentsMargins(8, 0, 8, 0);
  layout->addWidget(progress);
  layout->addWidget(phase, 1);
  addWidget(status);
  progress->hide();
  connect(&workbench, &Workbench::BusyChanged, this,
          [progress, phase, &workbench] {
            progress->setVisible(workbench.busy());
            phase->clear();
          });
  connect(&workbench, &Workbench::Progressed, this,
          [progress, phase](const QString& name, int done, int total) {
            progress->setRange(0, total);
            progress->setValue(done);
            phase->setText(total > 0 ? QString("%1: %2 of %3")
                                           .arg(name, QString::number(done),
                                                QString::number(total))
                                     : name + "…");
          });
}

}  // namespace stepscope::gui
