#include "gui/views/history/history_panel.h"

#include <QtGui/QAction>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QMessageBox>
#include <QtWidgets/QPushButton>
#include <QtWidgets/QVBoxLayout>

#include "gui/views/widgets/data_table.h"

namespace stepscope::gui {

HistoryPanel::HistoryPanel(Workbench& workbench)
    : workbench_(workbench),
      list_(workbench.history().list()),
      table_(new DataTable("history", "History", &list_)) {
  table_->setMinimumHeight(4 * fontMetrics().height());
  table_->setEditTriggers(QAbstractItemView::DoubleClicked);
  table_->setTextElideMode(Qt::ElideRight);
  table_->header()->setStretchLastSection(true);
  table_->Fit(HistoryModel::kId, "0000");
  table_->Fit(HistoryModel::kName, "example.pb______");
  table_->Fit(HistoryModel::kMedian, "00.0 ms");
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(table_);
  AddActions();

  // Follows the selection and not the current index, which moves to the first
  // row when the table gets the focus.
  connect(
      table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
      [this] {
        for (const QModelIndex& row : table_->selectionModel()->selectedRows())
          workbench_.history().Show(list_.RunIdAt(row.row()));
      });
  connect(&list_, &HistoryModel::modelReset, this, &HistoryPanel::MarkShownRun);
  connect(&list_, &HistoryModel::rowsInserted, this, [this] {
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
  filter->setMaximumWidth(170);
  connect(filter, &QLineEdit::textChanged, this, [this](const QString& text) {
    list_.SetFilter(text);
    MarkShownRun();
  });
  return filter;
}

void HistoryPanel::AddActions() {
  table_->setContextMenuPolicy(Qt::ActionsContextMenu);
  table_->addAction("Rename", Qt::Key_F2, this, [this] {
    for (const QModelIndex& name :
         table_->selectionModel()->selectedRows(HistoryModel::kName))
      table_->edit(name);
  });
  table_->addAction("Delete…", QKeySequence::Delete, this,
                    &HistoryPanel::ConfirmDeletion);
  for (QAction* action : table_->actions())
    action->setShortcutContext(Qt::WidgetShortcut);
}

void HistoryPanel::MarkShownRun() {
  table_->SetEmptyText(list_.has_runs()
                           ? "No run matches the filter."
                           : "Every run is kept here, with its settings.");
  const auto& run = workbench_.view_state().run();
  table_->setCurrentIndex(list_.index(run ? list_.RowOf(run->run_id) : -1, 0));
}

void HistoryPanel::ConfirmDeletion() {
  const QModelIndexList rows = table_->selectionModel()->selectedRows();
  if (rows.isEmpty()) return;
  const int64_t run_id = list_.RunIdAt(rows.first().row());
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
