#include "gui/views/overview/what_if_panel.h"

#include <QtWidgets/QBoxLayout>
#include <QtWidgets/QLabel>
#include <QtWidgets/QSpinBox>

#include "gui/models/text.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/analysis/what_if.h"

namespace stepscope::gui {

WhatIfPanel::WhatIfPanel(ViewState& state)
    : state_(state),
      threads_(new QSpinBox),
      factor_(new QDoubleSpinBox),
      answer_(PlainLabel()) {
  threads_->setObjectName("what_if_threads");
  threads_->setAccessibleName("Inter-op threads to predict for");
  threads_->setRange(0, kMaxPredictedThreads);
  threads_->setSpecialValueText("as run");
  factor_->setObjectName("what_if_factor");
  factor_->setAccessibleName("Speed-up of the selection");
  factor_->setRange(1, 1000);
  factor_->setDecimals(1);
  factor_->setSuffix(" ×");
  answer_->setObjectName("prediction");
  answer_->setWordWrap(true);

  QLayout* bar =
      ControlBar({MutedLabel("Inter-op threads"), threads_,
                  MutedLabel("  Speed-up of the selection"), factor_, nullptr});
  bar->setContentsMargins({});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addLayout(bar);
  layout->addWidget(answer_);

  connect(threads_, &QSpinBox::valueChanged, this, &WhatIfPanel::Predict);
  connect(factor_, &QDoubleSpinBox::valueChanged, this, &WhatIfPanel::Predict);
  connect(&state, &ViewState::RunChanged, this, &WhatIfPanel::Predict);
  connect(&state, &ViewState::SelectionChanged, this, &WhatIfPanel::Predict);
}

void WhatIfPanel::Predict() {
  job_.Cancel();
  Scenario scenario{.inter_op_threads = threads_->value()};
  const Selection& selection = state_.selection();
  const QString name = selection.node + selection.op_type + selection.scope;
  if (factor_->value() > 1 && !name.isEmpty() && selection.members.isEmpty())
    scenario.speed_ups = {{name.toStdString(), factor_->value()}};
  if (!state_.run() ||
      (scenario.inter_op_threads == 0 && scenario.speed_ups.empty())) {
    return answer_->setText(
        "Set a number of threads, or select a node, an op type or a scope and "
        "set its speed-up.");
  }
  job_.Start([this, scenario, run = state_.run()](const LatestJob::Context&) {
    const auto prediction =
        stepscope::Predict(*run->source, run->activity, scenario);
    const std::string text =
        prediction.ok()
            ? "Predicted, not measured: " +
                  FormatMillis(prediction->predicted_ms) + " a step (" +
                  FormatChange(prediction->change()) + ")."
            : "No prediction: " + std::string(prediction.status().message());
    return [this, text] { answer_->setText(ToQt(text)); };
  });
}

}  // namespace stepscope::gui
