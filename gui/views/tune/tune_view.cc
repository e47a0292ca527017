#include "gui/views/tune/tune_view.h"

#include <QtGui/QClipboard>
#include <QtGui/QGuiApplication>
#include <QtGui/QRegularExpressionValidator>
#include <QtWidgets/QBoxLayout>
#include <QtWidgets/QCheckBox>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QSpinBox>
#include <QtWidgets/QToolButton>

#include "gui/models/text.h"
#include "gui/views/tune/trial_plot.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/data_table.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/tuning/tune_report.h"

namespace stepscope::gui {
namespace {

using Kind = TextTable::Column::Kind;
using State = TuningModel::State;
using proto::TuneSettings;

// `zero` is the text that is shown for 0. Without it, the least value is 1.
QSpinBox* Number(const char* name, const QString& title, int most,
                 const QString& suffix, const QString& zero = {}) {
  auto* number = new QSpinBox;
  number->setObjectName(name);
  number->setAccessibleName(title);
  number->setToolTip(title);
  number->setRange(zero.isEmpty() ? 1 : 0, most);
  number->setSuffix(suffix);
  number->setSpecialValueText(zero);
  return number;
}

QString TrialCell(const proto::TuneResult& result, int row, int column) {
  const proto::TuneTrial& trial = result.trials(row);
  const bool ran = trial.outcome() != proto::TuneTrial::REJECTED;
  return ToQt(std::array<std::string, 6>{
      std::to_string(row), ran ? FormatMillis(trial.median_step_ms()) : "",
      ran ? AgainstStart(result, trial.ms()) : "",
      ran ? FormatBytes(trial.memory_bytes()) : "",
      OutcomeName(trial.outcome()),
      ChangesText(trial) + (ran ? "" : ": " + trial.reason())}
                  .at(column));
}

}  // namespace

TuneView::TuneView(Workbench& workbench, const std::function<void()>& save)
    : workbench_(workbench),
      model_(workbench.tuning()),
      goal_(Choice("goal", "What to tune for",
                   {"Latency", "Throughput", "Memory"})),
      budget_(Number("budget", "How long to search", 3600, " s")),
      memory_(Number("memory_limit", "The most that the session may hold",
                     999'999, " MiB", "no limit")),
      clients_(Number("clients", "Steps at once", 256, "", "one a core")),
      batches_(new QLineEdit),
      precision_(new QCheckBox("Try lower precision")),
      start_(Button("start_tuning", "Start tuning",
                    "Starts from the model, inputs and config on the left")),
      summary_(PlainLabel()),
      result_bar_(new QWidget),
      table_(new DataTable("trials", "Trials", &rows_)),
      plot_(new TrialPlot(model_, [this](int trial) {
        table_->setCurrentIndex(rows_.index(trial, 0));
      })) {
  setAccessibleName("Tune");
  QToolButton* use = Button("use_tuned", "Use these settings",
                            "Puts them into the config form");
  QToolButton* write = Button("save_tuned", "Save config…", {});
  QToolButton* copy = Button("copy_tuned", "Copy as Python", {});
  result_bar_->setLayout(ControlBar({use, write, copy, nullptr}));
  summary_->setObjectName("tuning_summary");
  summary_->setWordWrap(true);
  summary_->setContentsMargins(10, 4, 10, 4);
  table_->setTextElideMode(Qt::ElideRight);
  table_->header()->setStretchLastSection(true);

  auto* top = new QVBoxLayout;
  top->addLayout(CreateForm());
  top->addWidget(summary_);
  top->addWidget(result_bar_);
  FillPage(*this, top, Stacked("tune_split", plot_, table_, 52));

  connect(start_, &QToolButton::clicked, this, &TuneView::Start);
  connect(use, &QToolButton::clicked, this, [this] {
    const proto::TuneResult& result = model_.result();
    workbench_.options().SetOptions(result.trials(result.best()).options());
    Q_EMIT workbench_.Reported("The form has the tuned settings");
  });
  connect(write, &QToolButton::clicked, this, save);
  connect(copy, &QToolButton::clicked, this, [this] {
    QGuiApplication::clipboard()->setText(ToQt(TunedPython(model_.result())));
    Q_EMIT workbench_.Reported("Copied the tuned settings as Python");
  });
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged,
          this, [this] {
            for (const QModelIndex& row :
                 table_->selectionModel()->selectedRows()) {
              plot_->Mark(row.row());
              if (const auto id = model_.result().trials(row.row()).run_id())
                workbench_.history().Show(id);
            }
          });
  connect(goal_, &QComboBox::currentIndexChanged, this,
          &TuneView::ShowControls);
  connect(&workbench, &Workbench::BusyChanged, this, &TuneView::ShowControls);
  connect(&model_, &TuningModel::Changed, this, &TuneView::ShowTrials);
  ShowControls();
  ShowTrials();
}

QLayout* TuneView::CreateForm() {
  budget_->setValue(30);
  batches_->setObjectName("batches");
  batches_->setAccessibleName("Batch sizes to try");
  batches_->setPlaceholderText("as fed");
  batches_->setToolTip("Batch sizes to try, such as 4, 16");
  batches_->setFixedWidth(90);
  batches_->setValidator(new QRegularExpressionValidator(
      QRegularExpression(R"([\d, ]*)"), batches_));
  precision_->setObjectName("precision");
  precision_->setToolTip("bfloat16, float16 and TF32; outputs may move by 2%");
  auto* form = new QVBoxLayout;
  form->addLayout(
      ControlBar({MutedLabel("Goal"), goal_, MutedLabel(" Budget"), budget_,
                  MutedLabel(" Memory"), memory_, nullptr, start_}));
  form->addLayout(
      ControlBar({MutedLabel("Clients"), clients_, MutedLabel(" Batch sizes"),
                  batches_, precision_, nullptr}));
  return form;
}

void TuneView::Start() {
  TuneSettings settings;
  settings.set_goal(static_cast<TuneSettings::Goal>(goal_->currentIndex()));
  settings.set_budget_seconds(budget_->value());
  settings.set_memory_limit_bytes(int64_t{memory_->value()} << 20);
  settings.set_lower_precision(precision_->isChecked());
  if (settings.goal() == TuneSettings::THROUGHPUT) {
    settings.set_clients(clients_->value());
    for (const QString& size :
         batches_->text().split(QRegularExpression("[, ]"), Qt::SkipEmptyParts))
      settings.add_batch_sizes(size.toLongLong());
  }
  workbench_.Tune(settings);
}

void TuneView::ShowControls() {
  start_->setEnabled(workbench_.CanRun());
  const bool has_clients = goal_->currentIndex() == TuneSettings::THROUGHPUT;
  clients_->setEnabled(has_clients);
  batches_->setEnabled(has_clients);
}

QString TuneView::Summary() const {
  const proto::TuneResult& result = model_.result();
  if (model_.state() == State::kNotStarted) {
    return "Tuning races threads, optimiser switches and placement against the "
           "config on the left, and checks each candidate's outputs.";
  }
  if (model_.state() != State::kFinished) {
    return (model_.state() == State::kRunning ? "Searching. " : "Stopped. ") +
           (result.best() == 0
                ? QString("Nothing has beaten the start.")
                : QString("Trial %1 leads, but has not been confirmed.")
                      .arg(result.best()));
  }
  QStringList lines =
      QStringList{ToQt(Recommendation(result))} + ToQtList(result.notes());
  QStringList unreachable;
  for (const proto::OptionOutcome& outcome : result.unreachable())
    unreachable.append(ToQt(outcome.field()));
  if (!unreachable.isEmpty())
    lines.append("Out of reach on this engine: " + unreachable.join(", ") +
                 ".");
  return lines.join('\n');
}

void TuneView::ShowTrials() {
  const proto::TuneResult& result = model_.result();
  summary_->setText(Summary());
  result_bar_->setVisible(model_.state() == State::kFinished);
  rows_.Show({{"Trial", Kind::kFigure},
              {"Median", Kind::kFigure},
              {"Against start", Kind::kFigure},
              {"Memory", Kind::kFigure},
              {"Outcome"},
              {"Changes"}},
             result.trials_size(), [&result](int row, int column) {
               return TrialCell(result, row, column);
             });
  plot_->Mark(-1);
  int column = 0;
  for (const char* sample :
       {"Trial_", "00.0 ms", "Against start", "00.0 MiB_", "best so far"})
    table_->Fit(column++, sample);
  if (model_.state() == State::kRunning) table_->scrollToBottom();
}

}  // namespace stepscope::gui
