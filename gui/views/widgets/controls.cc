#include "gui/views/widgets/controls.h"

#include <QtWidgets/QComboBox>
#include <QtWidgets/QLabel>
#include <QtWidgets/QSpinBox>
#include <QtWidgets/QSplitter>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QVBoxLayout>

#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {

QComboBox* Choice(const char* name, const QString& title,
                  const QStringList& items) {
  auto* choice = new QComboBox;
  choice->setObjectName(name);
  choice->setAccessibleName(title);
  choice->setToolTip(title);
  choice->addItems(items);
  return choice;
}

QToolButton* Button(const char* name, const QString& text, const QString& tip) {
  auto* button = new QToolButton;
  button->setObjectName(name);
  button->setText(text);
  button->setToolTip(tip);
  return button;
}

QWidget* StepPicker(ViewState& state) {
  auto* number = new QSpinBox;
  number->setObjectName("step");
  number->setAccessibleName("Traced step");
  QLabel* facts = MutedLabel();
  facts->setToolTip(
      "From the step's first call to its last. The Overview's traced step also "
      "counts the time to collect the trace.");
  auto* picker = new QWidget;
  auto* layout = new QHBoxLayout(picker);
  layout->setContentsMargins({});
  layout->addWidget(MutedLabel("Step"));
  layout->addWidget(number);
  layout->addWidget(facts);
  QObject::connect(number, &QSpinBox::valueChanged, &state,
                   [&state](int value) { state.SetStep(value - 1); });
  QObject::connect(
      &state, &ViewState::StepChanged, picker, [&state, number, facts] {
        const QSignalBlocker blocker(number);
        const int count = static_cast<int>(state.run()->steps.size());
        number->setRange(1, count);
        number->setValue(state.step_index() + 1);
        number->setEnabled(count > 1);
        const bool is_typical =
            count > 1 && state.step_index() == state.run()->typical_step;
        facts->setText(
            QString("of %1: %2%3")
                .arg(QString::number(count),
                     ToQt(FormatNanos(state.step().range.duration_ns())),
                     is_typical ? ", the median" : ""));
      });
  return picker;
}

QLayout* ControlBar(const QList<QWidget*>& controls) {
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(10, 4, 10, 4);
  bar->setSpacing(6);
  for (QWidget* control : controls) {
    if (control == nullptr) {
      bar->addStretch(1);
    } else {
      bar->addWidget(control);
    }
  }
  return bar;
}

void FillPage(QWidget& page, QLayout* bar, QWidget* body) {
  auto* layout = new QVBoxLayout(&page);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(body, 1);
  page.setFocusProxy(body);
}

QWidget* Stacked(const char* name, QWidget* top, QWidget* bottom,
                 int top_percent) {
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->setObjectName(name);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(top);
  splitter->addWidget(bottom);
  // Sizes that do not fit are taken as proportions.
  splitter->setSizes({100 * top_percent, 100 * (100 - top_percent)});
  splitter->setFocusProxy(top);
  return splitter;
}

}  // namespace stepscope::gui
