#include "gui/views/overview/overview_view.h"

#include <QtWidgets/QLabel>
#include <QtWidgets/QVBoxLayout>
#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/overview/advice_panel.h"
#include "gui/views/overview/breakdown_bar.h"
#include "gui/views/overview/overview_charts.h"
#include "gui/views/overview/what_if_panel.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

constexpr size_t kMaxThreadBars = 16;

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
  if (run.engine == "imported") return "A trace does not record its settings.";
  if (run.outcomes.empty()) return "Every setting was at its default.";
  QString rows;
  for (const OptionOutcome& outcome : run.outcomes) {
    QString html = ToHtml(outcome.path + " = " + outcome.value);
    if (!outcome.reason.isEmpty()) {
      html += "<br><span style='color: " + Theme().muted.name() + "'>" +
              ToHtml(outcome.reason) + "</span>";
    }
    rows += TableRow(OutcomeColor(outcome.status), outcome.StatusText(), html);
  }
  return "<table>" + rows + "</table>";
}

QString FactsHtml(const RunAnalysis& run) {
  QString rows;
  const auto add = [&](const QString& key, const QStringList& lines) {
    if (!lines.isEmpty())
      rows += TableRow(Theme().muted, key, ToHtml(Abridged(lines).join('\n')));
  };
  add("Inputs", run.inputs);
  add("Outputs", run.outputs);
  add("GPU", run.gpu_work);
  add("Engine", {run.engine});
  if (!run.machine.isEmpty()) add("Machine", {run.machine});
  return "<table>" + rows + "</table>";
}

}  // namespace

OverviewView::Tile OverviewView::AddTile(QBoxLayout& row,
                                         const QString& caption,
                                         const QString& tip) {
  const Tile labels{PlainLabel(), MutedLabel()};
  QFont font = Bold(labels.figure->font());
  font.setPointSizeF(font.pointSizeF() * 1.6);
  labels.figure->setFont(font);
  auto* tile = new QFrame;
  tile->setObjectName("tile");
  tile->setToolTip(tip);
  tile->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* layout = new QVBoxLayout(tile);
  layout->setContentsMargins(10, 6, 4, 6);
  layout->setSpacing(0);
  layout->addWidget(MutedLabel(caption));
  layout->addWidget(labels.figure);
  layout->addWidget(labels.remark);
  row.addWidget(tile, 1);
  return labels;
}

void OverviewView::Tile::Show(const QString& figure_text,
                              const QString& remark_text) const {
  figure->setText(figure_text);
  remark->setText(remark_text);
}

OverviewView::OverviewView(ViewState& state)
    : state_(state),
      op_types_(new BarChart(state, "Time by op type")),
      devices_(new BarChart(state, "Time by device")),
      threads_(new BarChart(state, "Busy time of each thread")),
      notes_(PlainLabel()),
      breakdown_basis_(MutedLabel()),
      steps_heading_(HeadingLabel({})),
      settings_(HtmlLabel()),
      facts_(HtmlLabel()) {
  setObjectName("overview");
  setAccessibleName("Overview");
  op_types_->setObjectName("op_types");
  auto* tiles = new QHBoxLayout;
  tiles->setSpacing(8);
  median_ = AddTile(*tiles, "Median step",
                    "Nine steps in ten were faster than the p90");
  first_ = AddTile(*tiles, "First step",
                   "Includes planning, but not reading the model");
  path_ = AddTile(*tiles, "Critical path",
                  "The longest chain of dependent nodes: no number of inter-op "
                  "threads makes the "
                  "traced step shorter");
  memory_ = AddTile(*tiles, "Peak memory",
                    "Of the tensors and the packed weights of the traced step");
  notes_->setWordWrap(true);
  auto* steps = new QWidget;
  auto* charts = new QHBoxLayout(steps);
  charts->setContentsMargins({});
  charts->setSpacing(20);
  charts->addWidget(new StepTrend(state), 3);
  charts->addWidget(new StepHistogram(state), 2);

  auto* page = new QWidget;
  page->setBackgroundRole(QPalette::Base);
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(16, 12, 16, 12);
  layout->setSpacing(5);
  layout->addWidget(HeadingLabel("Where the step goes"));
  layout->addWidget(new BreakdownBar(state));
  breakdown_basis_->setObjectName("breakdown_basis");
  breakdown_basis_->setWordWrap(true);
  layout->addWidget(breakdown_basis_);
  layout->addLayout(tiles);
  layout->addWidget(notes_);
  const auto add_section = [layout](QLabel* heading, QWidget* body) {
    layout->addSpacing(6);
    layout->addWidget(heading);
    layout->addWidget(body);
  };
  add_section(HeadingLabel("Advice"), new AdvicePanel(state));
  add_section(steps_heading_, steps);
  for (BarChart* chart : {op_types_, devices_, threads_})
    add_section(HeadingLabel(chart->accessibleName()), chart);
  add_section(HeadingLabel("What if"), new WhatIfPanel(state));
  add_section(HeadingLabel("Settings"), settings_);
  add_section(HeadingLabel("Run"), facts_);
  layout->addStretch();
  setWidget(page);
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  connect(&state, &ViewState::RunChanged, this, &OverviewView::ShowRun);
  connect(&state, &ViewState::StepChanged, this, &OverviewView::ShowStep);
  connect(&state, &ViewState::MoreAnalysed, this, &OverviewView::ShowStep);
  FollowTheme(this, [this] {
    notes_->setStyleSheet("border-radius: 5px; padding: 7px; background: " +
                          Mix(CategoryColor(1), Theme().base, 0.85).name());
    ShowRun();
  });
}

void OverviewView::ShowRun() {
  if (!state_.run()) return;
  const RunAnalysis& run = *state_.run();
  breakdown_basis_->setVisible(run.breakdown.has_value());
  if (run.breakdown) {
    breakdown_basis_->setText(ToQt(FormatMillis(run.breakdown->step_ms) +
                                   " in " + run.breakdown->Basis() + ". " +
                                   run.breakdown->TracingText()));
  }
  median_.Show(ToQt(FormatMillis(run.median_step_ms)),
               (run.step_ms_are_traced ? "traced, p90 " : "untraced, p90 ") +
                   ToQt(FormatMillis(run.p90_step_ms)));
  if (run.step_ms.empty()) median_.Show("–", "not timed");
  first_.Show("–", "not recorded");
  if (run.first_step_ms > 0) {
    first_.Show(
        ToQt(FormatMillis(run.first_step_ms)),
        run.median_step_ms > 0
            ? QString::number(run.first_step_ms / run.median_step_ms, 'f', 1) +
                  " × a warm one"
            : QString());
  }
  notes_->setText(Abridged(run.notes).join('\n'));
  notes_->setVisible(!run.notes.isEmpty());
  steps_heading_->setText(QString("%1 steps (%2)")
                              .arg(run.step_ms_are_traced ? "Traced" : "Timed")
                              .arg(run.step_ms.size()));
  settings_->setText(SettingsHtml(run));
  facts_->setText(FactsHtml(run));

  std::vector<BarChart::Bar> bars;
  for (int i = 0; i < run.op_types.size() && i < kCategoryColors; ++i) {
    const OpTypeProfile& type = run.op_types[i];
    bars.push_back(
        {type.op, type.cost.time_us, type.cost.share, i, {.op_type = type.op}});
  }
  op_types_->SetBars(bars, bars.empty() ? 1 : bars.front().share);
  bars.clear();
  for (int i = 0; i < run.devices.size() && bars.size() < kMaxThreadBars; ++i) {
    const Cost& cost = run.device_costs[i];
    if (cost.calls > 0)
      bars.push_back({run.devices[i], cost.time_us, cost.share, i});
  }
  devices_->SetBars(bars, 1);
}

void OverviewView::ShowStep() {
  const StepAnalysis& step = state_.step();
  const double duration_ns = std::max<double>(step.range.duration_ns(), 1);
  const auto threads = state_.run()->timeline.threads();
  const std::vector<int64_t>& paths_ns =
      state_.run()->timeline.summary().critical_path_ns;
  path_.Show("–", paths_ns.empty() ? "working it out…" : "not traced");
  // A share, because a traced step may be longer than the median beside it.
  if (!threads.empty() && !paths_ns.empty())
    path_.Show(ToQt(FormatShare(paths_ns[state_.step_index()] / duration_ns)),
               "of a traced step");
  const RunMemory* memory = state_.memory();
  memory_.Show("–", memory == nullptr ? "working it out…" : "not recorded");
  if (memory != nullptr && !memory->steps[state_.step_index()].empty()) {
    const AllocatorUse& use = memory->steps[state_.step_index()].front().use();
    memory_.Show(ToQt(FormatBytes(use.peak.bytes)),
                 "at " + ToQt(FormatNanos(use.peak.time_ns)));
  }
  std::vector<BarChart::Bar> bars;
  for (size_t i = 0; i < step.busy_ns.size(); ++i) {
    const Lane& lane = threads[i];
    if (lane.depth() > 0 || step.busy_ns[i] == 0) continue;
    const auto busy_ns = static_cast<double>(step.busy_ns[i]);
    bars.push_back(
        {lane.device() + "  " + lane.thread(), busy_ns / 1e3,
         busy_ns / duration_ns,
         static_cast<int>(state_.run()->devices.indexOf(lane.device()))});
  }
  std::ranges::stable_sort(bars, std::greater<>(), &BarChart::Bar::share);
  bars.resize(std::min(bars.size(), kMaxThreadBars));
  threads_->SetBars(std::move(bars), 1);
}

}  // namespace stepscope::gui
