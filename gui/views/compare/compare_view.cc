#include "gui/views/compare/compare_view.h"

#include <QtWidgets/QBoxLayout>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QScrollArea>
#include <QtWidgets/QStackedWidget>
#include <QtWidgets/QToolButton>

#include "gui/models/text.h"
#include "gui/views/compare/sweep_chart.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/data_table.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

using Kind = TextTable::Column::Kind;

enum Detail { kOps, kScopes, kNodes, kMoves, kTimelines, kSweep };

QString RunName(const proto::RunSummary& run) {
  return QString("Run %1").arg(run.run_id());
}

QString Row(const QStringList& cells, const QColor& color) {
  QString html = "<tr>";
  for (const QString& cell : cells) {
    html += "<td style='padding-right: 16px; color: " + color.name() + "'>" +
            ToHtml(cell) + "</td>";
  }
  return html + "</tr>";
}

QString Paragraph(const std::string& text, const QColor& color) {
  return "<div style='color: " + color.name() + "'>" + ToHtml(ToQt(text)) +
         "</div>";
}

QString FactsHtml(const Comparison& comparison) {
  QString rows =
      Row({{}, RunName(comparison.first), RunName(comparison.second), "Change"},
          Theme().muted);
  const Difference& step = comparison.step;
  if (step.first_ms > 0 && step.second_ms > 0) {
    rows += Row({"Step time", ToQt(FormatMillis(step.first_ms)),
                 ToQt(FormatMillis(step.second_ms)), ToQt(step.ToString())},
                Theme().text);
  }
  if (const std::optional<double> change = comparison.PeakChange()) {
    rows += Row(
        {"Peak memory", BytesText(comparison.first_peak_bytes),
         BytesText(comparison.second_peak_bytes), ToQt(FormatChange(*change))},
        Theme().text);
  }
  for (const auto& [path, first, second] : comparison.settings) {
    rows += Row({ToQt(path), ToQt(first.value_or("unset")),
                 ToQt(second.value_or("unset"))},
                Theme().accent);
  }
  QString html = Paragraph(comparison.Basis(), Theme().muted) +
                 "<table style='margin: 6px 0'>" + rows + "</table>";
  for (const std::string& warning : comparison.warnings)
    html += Paragraph(warning, Theme().warning);
  if (comparison.settings.empty())
    html += Paragraph("No setting differs between the two runs.", Theme().text);
  if (!comparison.outputs) {
    html += Paragraph(comparison.is_repeatable
                          ? "The outputs have not been compared. Re-run "
                            "interleaved to see whether they agree."
                          : "The outputs cannot be compared, since these runs "
                            "cannot be repeated.",
                      Theme().muted);
  } else {
    html += Paragraph(
        comparison.OutputsText(),
        comparison.outputs->verdict() == proto::OutputAgreement::DIFFER
            ? Theme().warning
            : Theme().muted);
  }
  return html;
}

auto NameForms(const ViewState& state) {
  return
      [run = state.run()](const QString& name) { return run->NameForms(name); };
}

template <typename Item>
std::vector<const Item*> Matching(const std::vector<Item>& items,
                                  const ViewState& state) {
  std::vector<const Item*> matching;
  for (const Item& item : items) {
    if (state.filter().isEmpty() || state.MatchesText(ToQt(item.name)) ||
        state.MatchesText(ToQt(item.op)))
      matching.push_back(&item);
  }
  return matching;
}

}  // namespace

CompareView::CompareView(Workbench& workbench)
    : workbench_(workbench),
      model_(workbench.comparison()),
      baseline_(Choice("baseline", "The run to compare with", {})),
      rerun_(Button("rerun", "Re-run interleaved",
                    "Times both configs again, taking turns, so that the "
                    "machine's noise hits both alike")),
      detail_(Choice("compare_by", "What to show",
                     {"By op type", "By scope", "By node", "Moved nodes",
                      "Timelines", "Batch sweep"})),
      headline_(HeadingLabel({})),
      facts_(new QLabel),
      summary_(CreateSummary()),
      details_(new QStackedWidget),
      table_(new DataTable("changes", "Changes", &rows_)),
      first_title_(MutedLabel()),
      second_title_(MutedLabel()) {
  setAccessibleName("Compare");
  baseline_->setPlaceholderText("Choose a run");
  baseline_->setSizeAdjustPolicy(
      QComboBox::AdjustToMinimumContentsLengthWithIcon);
  baseline_->setMinimumContentsLength(18);
  details_->addWidget(table_);
  details_->addWidget(CreateTimelines());
  details_->addWidget(new SweepChart(
      workbench.view_state(), workbench.history().list(),
      [&workbench](int64_t run_id) { workbench.history().Show(run_id); }));
  FillPage(
      *this,
      ControlBar({MutedLabel("Against"), baseline_, rerun_, nullptr, detail_}),
      Stacked("compare_split", summary_, details_, 26));

  connect(&workbench.history().list(), &HistoryModel::Listed, this,
          &CompareView::ListRuns);
  connect(baseline_, &QComboBox::activated, this, [this] {
    model_.ChooseBaseline(baseline_->currentData().toLongLong());
  });
  connect(rerun_, &QToolButton::clicked, &workbench, &Workbench::Rerun);
  connect(detail_, &QComboBox::currentIndexChanged, this,
          &CompareView::ShowDetails);
  connect(&workbench.view_state(), &ViewState::FilterChanged, this,
          &CompareView::ShowDetails);
  connect(&workbench, &Workbench::BusyChanged, this, &CompareView::ShowSummary);
  connect(&model_, &ComparisonModel::Changed, this, [this] {
    ListRuns();
    ShowSummary();
    ShowDetails();
  });
  connect(
      table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
      [this] {
        for (const QModelIndex& row : table_->selectionModel()->selectedRows())
          workbench_.view_state().Select(selection_at_(row.row()));
      });
  FollowTheme(this, [this] { ShowSummary(); });
}

QWidget* CompareView::CreateSummary() {
  headline_->setObjectName("headline");
  facts_->setObjectName("comparison");
  facts_->setTextFormat(Qt::RichText);
  facts_->setWordWrap(true);
  facts_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* page = new QWidget;
  page->setBackgroundRole(QPalette::Base);
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(16, 10, 16, 4);
  layout->setSpacing(2);
  layout->addWidget(headline_);
  layout->addWidget(facts_);
  layout->addStretch();
  auto* area = new QScrollArea;
  area->setAccessibleName("Verdict");
  area->setWidget(page);
  area->setWidgetResizable(true);
  area->setFrameShape(QFrame::NoFrame);
  return area;
}

QWidget* CompareView::CreateTimelines() {
  auto* first = new TimelineView(model_.baseline());
  auto* second = new TimelineView(workbench_.view_state());
  first->setObjectName("first_timeline");
  second->setObjectName("second_timeline");
  TimelineView::Pair(*first, *second);
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  for (const auto& [title, timeline] :
       {std::pair(first_title_, first), std::pair(second_title_, second)}) {
    title->setContentsMargins(10, 2, 0, 2);
    layout->addWidget(title);
    layout->addWidget(timeline, 1);
  }
  return page;
}

void CompareView::showEvent(QShowEvent* /*event*/) {
  model_.SetWatched(true);
  ListRuns();
}

void CompareView::hideEvent(QHideEvent* /*event*/) { model_.SetWatched(false); }

void CompareView::ListRuns() {
  if (!isVisible()) return;
  baseline_->clear();
  for (const HistoryEntry& entry : workbench_.history().list().entries()) {
    baseline_->addItem(QString("Run %1  ·  ").arg(entry.run_id) + entry.Title(),
                       qlonglong{entry.run_id});
  }
  const auto& run = model_.baseline().run();
  baseline_->setCurrentIndex(run ? baseline_->findData(qlonglong{run->run_id})
                                 : -1);
}

void CompareView::ShowSweep() { detail_->setCurrentIndex(kSweep); }

void CompareView::ShowSummary() {
  const auto& comparison = model_.comparison();
  rerun_->setEnabled(comparison && comparison->is_repeatable &&
                     !workbench_.busy());
  const StepVerdict verdict =
      comparison ? comparison->step.verdict() : StepVerdict::kTooFewSteps;
  headline_->setStyleSheet("color: " +
                           (verdict == StepVerdict::kFaster   ? Theme().good
                            : verdict == StepVerdict::kSlower ? Theme().error
                                                              : Theme().text)
                               .name());
  if (!comparison) {
    const bool has_baseline = model_.baseline().run() != nullptr;
    headline_->setText(has_baseline ? "Comparing…" : "Nothing to compare yet");
    facts_->setText(has_baseline ? ""
                                 : "Choose a run above, or change a setting "
                                   "and run again.");
    return;
  }
  headline_->setText(ToQt(comparison->Headline()));
  facts_->setText(FactsHtml(*comparison));
  first_title_->setText(RunName(comparison->first));
  second_title_->setText(RunName(comparison->second));
}

void CompareView::ShowDetails() {
  const auto& comparison = model_.comparison();
  const auto detail = static_cast<Detail>(detail_->currentIndex());
  // The runs of a sweep do different work, so no verdict holds between them.
  summary_->setVisible(detail != kSweep);
  details_->setCurrentIndex(detail == kSweep                     ? 2
                            : comparison && detail == kTimelines ? 1
                                                                 : 0);
  table_->SetEmptyText(!comparison ? ""
                       : comparison->changes.nodes.empty()
                           ? "Nodes are compared only if both runs were traced."
                       : !workbench_.view_state().filter().isEmpty()
                           ? "Nothing matches the filter."
                       : detail == kMoves ? "No node moved to another device."
                                          : "The nodes have no scopes.");
  if (!comparison || detail >= kTimelines) return rows_.Show({}, 0, {});
  const NodeChanges& changes = comparison->changes;
  if (detail == kOps) ShowChanges(changes.ops, &Selection::op_type);
  if (detail == kScopes) ShowChanges(changes.scopes, &Selection::scope);
  if (detail == kNodes) ShowChanges(changes.nodes, &Selection::node);
  if (detail == kMoves) ShowMoves();
  table_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  for (int column = 1; column < rows_.columnCount({}); ++column)
    table_->Fit(column, "+000.0 ms__");
}

void CompareView::ShowChanges(const std::vector<TimeChange>& changes,
                              QString Selection::* selects) {
  const auto comparison = model_.comparison();
  const auto shown = Matching(changes, workbench_.view_state());
  selection_at_ = [comparison, shown, selects](int row) {
    Selection selection;
    selection.*selects = ToQt(shown[row]->name);
    return selection;
  };
  rows_.Show({{"Name", Kind::kText, NameForms(workbench_.view_state())},
              {"Kernels", Kind::kFigure},
              {RunName(comparison->first), Kind::kFigure},
              {RunName(comparison->second), Kind::kFigure},
              {"Change", Kind::kFigure}},
             static_cast<int>(shown.size()),
             [comparison, shown](int row, int column) {
               const TimeChange& change = *shown[row];
               return ToQt(std::array{change.name, change.KernelsText(),
                                      FormatMicros(change.first_us),
                                      FormatMicros(change.second_us),
                                      FormatMicrosChange(change.change_us())}
                               .at(column));
             });
}

void CompareView::ShowMoves() {
  const auto comparison = model_.comparison();
  const auto shown =
      Matching(comparison->changes.moved, workbench_.view_state());
  selection_at_ = [comparison, shown](int row) {
    return Selection{.node = ToQt(shown[row]->name)};
  };
  rows_.Show({{"Node", Kind::kText, NameForms(workbench_.view_state())},
              {"Op"},
              {RunName(comparison->first)},
              {RunName(comparison->second)}},
             static_cast<int>(shown.size()),
             [comparison, shown](int row, int column) {
               const MovedNode& node = *shown[row];
               return ToQt(std::array{node.name, node.op, node.first_device,
                                      node.second_device}
                               .at(column));
             });
}

}  // namespace stepscope::gui
