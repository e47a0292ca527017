#include "gui/views/history_panel.h"

#include <QtGui/QPainter>
#include <QtWidgets/QHeaderView>

#include "gui/views/cell_delegate.h"
#include "gui/views/theme.h"

namespace stepscope::gui {

HistoryPanel::HistoryPanel(Workbench& workbench) : workbench_(workbench) {
  setObjectName("history");
  setAccessibleName("History");
  setModel(&workbench.history());
  setItemDelegate(new CellDelegate(this));
  StyleAsTable(*this);
  setMinimumHeight(4 * fontMetrics().height());
  header()->setStretchLastSection(true);
  const auto fit = [this](int column, const QString& text) {
    setColumnWidth(column, fontMetrics().horizontalAdvance(text) + 14);
  };
  fit(HistoryModel::kId, "0000");
  fit(HistoryModel::kModel, "example.pb  ");
  fit(HistoryModel::kMedian, "00.0 ms");

  // Not the current index: that moves to the first row when focus arrives.
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this] {
            for (const QModelIndex& row : selectionModel()->selectedRows()) {
              workbench_.ShowRun(workbench_.history().RunIdAt(row.row()));
            }
          });
  connect(model(), &QAbstractItemModel::modelReset, this,
          &HistoryPanel::MarkShownRun);
  connect(&workbench.view_state(), &ViewState::RunChanged, this,
          &HistoryPanel::MarkShownRun);
}

void HistoryPanel::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (model()->rowCount() > 0) return;
  QPainter painter(viewport());
  PaintEmptyState(painter, viewport()->rect(),
                  "Every run is kept here, with its settings.");
}

void HistoryPanel::MarkShownRun() {
  const auto& run = workbench_.view_state().run();
  const int row = run ? workbench_.history().RowOf(run->run_id) : -1;
  setCurrentIndex(model()->index(row, 0));
}

}  // namespace stepscope::gui
