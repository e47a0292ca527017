#include "gui/views/ops/ops_table.h"

#include <QtCore/QScopedValueRollback>
#include <QtWidgets/QHeaderView>
#include <algorithm>

namespace stepscope::gui {
namespace {

using enum OpsModel::Column;
using enum OpsModel::Grouping;

QList<int> ColumnsOf(OpsModel::Grouping grouping) {
  switch (grouping) {
    case kByNode:
      return {kNode,   kOp,     kTime,  kShare, kCalls,
              kGflops, kOfPeak, kBytes, kShapes};
    case kByOpType:
      return {kOp, kCount, kTime, kShare, kCalls, kGflops, kOfPeak, kBytes};
    case kByScope:
      return {kNode, kCount, kTime, kShare, kCalls, kGflops, kOfPeak, kBytes};
    default:
      return {kNode, kOp, kDevice, kReason};
  }
}

}  // namespace

OpsTable::OpsTable(const char* name, ViewState& state,
                   OpsModel::Grouping grouping)
    : DataTable(name, grouping == kByDevice ? "Placement" : "Ops",
                new OpsModel(state)),
      state_(state) {
  rows().setParent(this);
  rows().SetWatched(false);
  setAlternatingRowColors(true);
  setIndentation(12);
  setHorizontalScrollMode(ScrollPerPixel);
  setSortingEnabled(true);
  sortByColumn(kTime, Qt::DescendingOrder);
  SetGrouping(grouping);

  const auto select_row = [this](const QModelIndex& index) {
    if (!marking_) state_.Select(rows().SelectionAt(index));
  };
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [select_row](const QItemSelection& selected) {
            if (!selected.isEmpty()) select_row(selected.first().topLeft());
          });
  connect(this, &QTreeView::clicked, this, select_row);
  connect(model(), &OpsModel::modelReset, this, [this] {
    SetEmptyText(state_.filter().isEmpty() ? "No node ran in a traced step."
                                           : "No node matches the filter.");
    // A lone scope says nothing until it is unfolded.
    if (rows().rowCount({}) == 1) expand(rows().index(0, 0));
    MarkSelection();
  });
  connect(&state, &ViewState::SelectionChanged, this, &OpsTable::MarkSelection);
  connect(&state, &ViewState::RunChanged, this, &OpsTable::ChooseColumns);
}

void OpsTable::SetGrouping(OpsModel::Grouping grouping) {
  rows().SetGrouping(grouping);
  setRootIsDecorated(grouping == kByScope);
  ChooseColumns();
}

void OpsTable::ChooseColumns() {
  QList<int> shown = ColumnsOf(rows().grouping());
  if (!state_.run() || !state_.run()->gpu_roof.is_known())
    shown.removeOne(kOfPeak);
  for (int column = 0; column < kColumnCount; ++column)
    setColumnHidden(column, !shown.contains(column));
  Fit(kOp, "___BatchMatMul");
  Fit(kCount, "Nodes");
  Fit(kDevice, "Device");
  Fit(kTime, "00.0 ms");
  Fit(kCalls, "Calls");
  Fit(kGflops, "GFLOP/s");
  Fit(kOfPeak, "Of peak");
  Fit(kBytes, "00.0 MiB");
  Fit(kReason, "it is on the device of its readers");
  FitToWidth();
}

// So that names stay readable, a narrow table gives up the bars and some room
// for shapes. Only after that does it scroll.
void OpsTable::FitToWidth() {
  const int first = ColumnsOf(rows().grouping()).front();
  const int least = 20 * fontMetrics().averageCharWidth();
  const auto room = [&] {
    return viewport()->width() - header()->length() + columnWidth(first);
  };
  Fit(kShare, "100.0%______");
  Fit(kShapes, "float32[1,112,112,64]");
  if (room() < least) {
    Fit(kShare, "100.0%");
    Fit(kShapes, "float32[…,48,48]");
  }
  setColumnWidth(first, std::max(room(), least));
}

void OpsTable::showEvent(QShowEvent* event) {
  DataTable::showEvent(event);
  rows().SetWatched(true);
  MarkSelection();
}

void OpsTable::hideEvent(QHideEvent* event) {
  DataTable::hideEvent(event);
  rows().SetWatched(false);
}

void OpsTable::resizeEvent(QResizeEvent* event) {
  DataTable::resizeEvent(event);
  FitToWidth();
}

void OpsTable::MarkSelection() {
  if (!isVisible()) return;
  const QModelIndex row = rows().SelectedIndex();
  if (row.isValid() && selectionModel()->isRowSelected(row.row(), row.parent()))
    return;
  const QScopedValueRollback marking(marking_, true);
  setCurrentIndex(row.siblingAtColumn(ColumnsOf(rows().grouping()).front()));
  scrollTo(currentIndex());
}

}  // namespace stepscope::gui
