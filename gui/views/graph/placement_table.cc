#include "gui/views/graph/placement_table.h"

#include <QtCore/QScopedValueRollback>
#include <QtWidgets/QHeaderView>

namespace stepscope::gui {

PlacementTable::PlacementTable(ViewState& state)
    : DataTable("placement", "Placement", new PlacementModel(state)),
      state_(state) {
  rows().setParent(this);
  setAlternatingRowColors(true);
  setRootIsDecorated(true);
  setIndentation(12);
  setUniformRowHeights(false);
  header()->setStretchLastSection(true);
  Fit(PlacementModel::kTime, "00.0 ms");
  SetEmptyText("No node was traced, or none matches the filter.");
  connect(header(), &QHeaderView::sectionResized, this,
          [this] { scheduleDelayedItemsLayout(); });
  connect(&state, &ViewState::RunChanged, this, &PlacementTable::Rebuild);
  connect(&state, &ViewState::FilterChanged, this, &PlacementTable::Rebuild);
  connect(&state, &ViewState::SelectionChanged, this,
          &PlacementTable::MarkSelection);
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& selected) {
            if (marking_ || selected.isEmpty()) return;
            const int node = rows().NodeAt(selected.first().topLeft());
            const QScopedValueRollback marking(marking_, true);
            state_.Select({.node = node < 0 ? QString()
                                            : state_.run()->nodes[node].name});
          });
}

void PlacementTable::Rebuild() {
  // Unfolding more rows than this would keep the window waiting.
  constexpr int kMaxUnfoldedRows = 20'000;
  rows().Rebuild(isVisible());
  for (int group = 0; group < rows().rowCount(); ++group) {
    setFirstColumnSpanned(group, {}, true);
    const QModelIndex index = rows().index(group, 0);
    setExpanded(index, rows().rowCount(index) <= kMaxUnfoldedRows);
  }
  MarkSelection();
}

void PlacementTable::MarkSelection() {
  if (marking_) return;
  const QScopedValueRollback marking(marking_, true);
  setCurrentIndex(rows().IndexOf(state_.selected_node()));
}

void PlacementTable::showEvent(QShowEvent* event) {
  DataTable::showEvent(event);
  Rebuild();
}

void PlacementTable::resizeEvent(QResizeEvent* event) {
  DataTable::resizeEvent(event);
  setColumnWidth(PlacementModel::kName, 2 * width() / 5);
}

}  // namespace stepscope::gui
