#include "gui/views/history/history_panel.h"

#include <QtGui/QAction>
#include <QtGui/QMouseEvent>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QMenu>
#include <QtWidgets/QMessageBox>
#include <QtWidgets/QPushButton>
#include <QtWidgets/QVBoxLayout>

#include "gui/views/widgets/data_table.h"

namespace stepscope::gui {

HistoryPanel::HistoryPanel(Workbench& workbench,
                           std::function<void()> show_comparison)
    : workbench_(workbench),
      show_comparison_(std::move(show_comparison)),
      list_(workbench.history().list()),
      table_(new DataTable("history", "History", &list_)) {
  table_->setMinimumHeight(4 * fontMetrics().height());
  table_->setEditTriggers(QAbstractItemView::DoubleClicked);
  table_->setTextElideMode(Qt::ElideRight);
  table_->header()->setStretchLastSection(true);
  table_->setRootIsDecorated(true);
  table_->setIndentation(10);
  table_->header()->setDefaultAlignment(Qt::AlignLeft);
  table_->Fit(HistoryModel::kId, "__000");
  table_->Fit(HistoryModel::kModel, "example.pb___");
  table_->Fit(HistoryModel::kMedian, "00.0 ms");
  table_->Fit(HistoryModel::kDate, "00 May");
  table_->Fit(HistoryModel::kName, "");
  table_->viewport()->installEventFilter(this);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(table_);
  AddActions();

  // Follows the selection and not the current index, which moves to the first
  // row when the table gets the focus.
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged,
          this, [this] {
            for (const QModelIndex& row :
                 table_->selectionModel()->selectedRows()) {
              if (const int64_t run_id = list_.RunIdAt(row); run_id != 0)
                workbench_.history().Show(run_id);
            }
          });
  connect(table_, &QTreeView::clicked, this, [this](const QModelIndex& index) {
    if (list_.RunIdAt(index) == 0) table_->expand(index.siblingAtColumn(0));
  });
  // Otherwise the selection would move to a neighbour, and show that run.
  connect(&list_, &HistoryModel::rowsAboutToBeRemoved, this,
          [this] { table_->selectionModel()->clear(); });
  connect(&list_, &HistoryModel::Listed, this, [this] {
    table_->SetEmptyText(list_.entries().empty()
                             ? "Every run is kept here, with its settings."
                             : "No run matches the filter.");
    if (!table_->selectionModel()->hasSelection()) MarkShownRun();
  });
  connect(&workbench.view_state(), &ViewState::RunChanged, this,
          &HistoryPanel::MarkShownRun);
  MarkShownRun();
}

QWidget* HistoryPanel::CreateFilter() {
  auto* filter = new QLineEdit;
  filter->setObjectName("history_filter");
  filter->setAccessibleName("Filter the history");
  filter->setPlaceholderText("Filter runs");
  filter->setClearButtonEnabled(true);
  filter->setMaximumWidth(120);
  connect(filter, &QLineEdit::textChanged, this,
          [this](const QString& text) { list_.SetFilter(text); });
  return filter;
}

void HistoryPanel::AddActions() {
  const auto add = [this](const QKeySequence& key, auto method) {
    table_
        ->addAction({}, key, this,
                    [this, method] {
                      for (const QModelIndex& row :
                           table_->selectionModel()->selectedRows()) {
                        if (const int64_t run_id = list_.RunIdAt(row);
                            run_id != 0)
                          (this->*method)(run_id);
                      }
                    })
        ->setShortcutContext(Qt::WidgetShortcut);
  };
  add(Qt::Key_F2, &HistoryPanel::Rename);
  add(QKeySequence::Delete, &HistoryPanel::ConfirmDeletion);
  table_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(table_, &QWidget::customContextMenuRequested, this,
          &HistoryPanel::ShowMenu);
}

// The right button must not select, since that would replace the current run.
bool HistoryPanel::eventFilter(QObject* /*watched*/, QEvent* event) {
  return (event->type() == QEvent::MouseButtonPress ||
          event->type() == QEvent::MouseButtonRelease) &&
         static_cast<QMouseEvent*>(event)->button() == Qt::RightButton;
}

void HistoryPanel::ShowMenu(QPoint position) {
  const int64_t run_id = list_.RunIdAt(table_->indexAt(position));
  if (run_id == 0) return;
  const auto& shown = workbench_.view_state().run();
  const bool is_shown = shown && shown->run_id == run_id;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  if (is_shown) {
    menu->addAction("Re&open", &workbench_, &Workbench::ReopenShownRun)
        ->setEnabled(workbench_.CanReopen());
    menu->addAction("&Load its settings", &workbench_,
                    &Workbench::LoadShownSettings);
  } else {
    menu->addAction(QString("&Compare with run %1").arg(run_id), this,
                    [this, run_id] {
                      workbench_.comparison().ChooseBaseline(run_id);
                      show_comparison_();
                    })
        ->setEnabled(shown != nullptr);
  }
  menu->addAction("&Rename", this, [this, run_id] { Rename(run_id); });
  menu->addAction("&Delete…", this,
                  [this, run_id] { ConfirmDeletion(run_id); });
  menu->popup(table_->viewport()->mapToGlobal(position));
}

void HistoryPanel::MarkShownRun() {
  const auto& run = workbench_.view_state().run();
  table_->setCurrentIndex(list_.IndexOf(run ? run->run_id : 0));
}

void HistoryPanel::Rename(int64_t run_id) {
  if (const QModelIndex row = list_.IndexOf(run_id); row.isValid())
    table_->edit(row.siblingAtColumn(HistoryModel::kName));
}

void HistoryPanel::ConfirmDeletion(int64_t run_id) {
  auto* question = new QMessageBox(
      QMessageBox::NoIcon, "Delete a run",
      QString("Delete run %1 and its traces for good?").arg(run_id),
      QMessageBox::Cancel, this);
  question->setAttribute(Qt::WA_DeleteOnClose);
  QPushButton* confirm =
      question->addButton("Delete", QMessageBox::DestructiveRole);
  confirm->setObjectName("confirm");
  connect(confirm, &QPushButton::clicked, this,
          [this, run_id] { workbench_.history().Delete(run_id); });
  question->open();
}

}  // namespace stepscope::gui
