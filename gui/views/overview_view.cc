#include "gui/views/overview_view.h"

#include <QtWidgets/QLabel>
#include <QtWidgets/QVBoxLayout>

#include "gui/models/text.h"
#include "gui/views/overview_charts.h"
#include "gui/views/theme.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

// Adds a tile to `row`, and returns the label of its figure.
QLabel* AddTile(QHBoxLayout& row, const QString& caption, const QString& tip) {
  QLabel* figure = PlainLabel();
  QFont font = Bold(figure->font());
  font.setPointSizeF(font.pointSizeF() * 1.6);
  figure->setFont(font);
  auto* tile = new QFrame;
  tile->setObjectName("tile");
  tile->setToolTip(tip);
  auto* layout = new QVBoxLayout(tile);
  layout->setContentsMargins(12, 8, 8, 8);
  layout->setSpacing(2);
  layout->addWidget(MutedLabel(caption));
  layout->addWidget(figure);
  row.addWidget(tile, 1);
  return figure;
}

QLabel* HtmlLabel() {
  auto* label = new QLabel;
  label->setTextFormat(Qt::RichText);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QString TableRow(const QColor& color, const QString& key, const QString& html) {
  return "<tr><td style='white-space: nowrap; padding-right: 12px; color: " +
         color.name() + "'>" + key + "</td><td style='padding-bottom: 2px'>" +
         html + "</td></tr>";
}

QString SettingsHtml(const RunAnalysis& run) {
  if (run.verdicts.empty()) return "Every setting was at its default.";
  QString rows;
  for (const Verdict& verdict : run.verdicts) {
    QString html = ToHtml(verdict.path + " = " + verdict.value);
    if (!verdict.reason.isEmpty()) {
      html += "<br><span style='color: " + kMutedColor.name() + "'>" +
              ToHtml(verdict.reason) + "</span>";
    }
    rows += TableRow(VerdictColor(verdict.status), verdict.StatusText(), html);
  }
  return "<table>" + rows + "</table>";
}

QString FactsHtml(const RunAnalysis& run) {
  QString rows;
  const auto add = [&](const QString& key, const QStringList& lines) {
    if (!lines.isEmpty())
      rows += TableRow(kMutedColor, key, ToHtml(Abridged(lines).join('\n')));
  };
  add("Inputs", run.inputs);
  add("Fetches", run.outputs);
  add("Engine", {run.engine});
  add("Machine", {run.machine});
  return "<table>" + rows + "</table>";
}

}  // namespace

OverviewView::OverviewView(ViewState& state)
    : state_(state),
      notes_(PlainLabel()),
      steps_heading_(HeadingLabel({})),
      settings_(HtmlLabel()),
      facts_(HtmlLabel()) {
  auto* tiles = new QHBoxLayout;
  tiles->setSpacing(8);
  median_ =
      AddTile(*tiles, "Median step", "Of the warm steps, without tracing");
  fastest_ = AddTile(*tiles, "Fastest", "The fastest warm step");
  p90_ =
      AddTile(*tiles, "90th percentile", "Nine warm steps in ten were faster");
  first_ = AddTile(*tiles, "First step",
                   "Includes planning, but not reading the model");
  notes_->setWordWrap(true);
  notes_->setStyleSheet(
      "background: #fff6dd; border-radius: 5px; padding: 7px");

  auto* page = new QWidget;
  page->setBackgroundRole(QPalette::Base);
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(16, 14, 16, 12);
  layout->setSpacing(6);
  layout->addLayout(tiles);
  layout->addWidget(notes_);
  const auto add_section = [layout](QLabel* heading, QWidget* body) {
    layout->addSpacing(8);
    layout->addWidget(heading);
    layout->addWidget(body);
  };
  add_section(steps_heading_, new StepChart(state));
  add_section(HeadingLabel("Time by op type"), new OpTypeChart(state));
  add_section(HeadingLabel("Settings"), settings_);
  add_section(HeadingLabel("Run"), facts_);
  layout->addStretch();
  setWidget(page);
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  connect(&state, &ViewState::RunChanged, this, &OverviewView::ShowRun);
}

void OverviewView::ShowRun() {
  const RunAnalysis& run = *state_.run();
  const auto show = [](QLabel* figure, double milliseconds) {
    figure->setText(milliseconds > 0 ? ToQt(FormatMillis(milliseconds)) : "–");
  };
  show(median_, run.median_step_ms);
  show(fastest_, run.fastest_step_ms);
  show(p90_, run.p90_step_ms);
  show(first_, run.first_step_ms);
  notes_->setText(Abridged(run.notes).join('\n'));
  notes_->setVisible(!run.notes.isEmpty());
  steps_heading_->setText(QString("Timed steps (%1)").arg(run.step_ms.size()));
  settings_->setText(SettingsHtml(run));
  facts_->setText(FactsHtml(run));
}

}  // namespace stepscope::gui
