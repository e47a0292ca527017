#include "gui/views/ops/ops_table.h"

#include <QtCore/QScopedValueRollback>
#include <QtWidgets/QHeaderView>
#include <algorithm>
#include <ranges>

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
    default:
      return {kNode, kCount, kTime, kShare, kCalls, kGflops, kOfPeak, kBytes};
  }
}

// The columns that would say nothing of this run.
QList<int> EmptyColumns(const RunAnalysis& run, OpsModel::Grouping grouping) {
  QList<int> empty;
  const auto unless_any = [&](int column, const auto& has) {
    if (std::ranges::none_of(run.nodes, has)) empty.append(column);
  };
  unless_any(kGflops,
             [](const NodeProfile& node) { return node.cost.flops > 0; });
  unless_any(kOfPeak,
             [](const NodeProfile& node) { return node.cost.rated_us > 0; });
  unless_any(kBytes,
             [](const NodeProfile& node) { return node.cost.bytes > 0; });
  unless_any(kShapes,
             [](const NodeProfile& node) { return !node.outputs.empty(); });
  unless_any(kCalls, [&](const NodeProfile& node) {
    return node.cost.calls > (grouping == kByNode ? 1 : 0);
  });
  return empty;
}

}  // namespace

OpsTable::OpsTable(const char* name, ViewState& state,
                   OpsModel::Grouping grouping)
    : DataTable(name, "Ops", new OpsModel(state)), state_(state) {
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
  if (state_.run()) {
    for (const int column : EmptyColumns(*state_.run(), rows().grouping()))
      shown.removeOne(column);
  }
  for (int column = 0; column < kColumnCount; ++column)
    setColumnHidden(column, !shown.contains(column));
  Fit(kCount, "Nodes");
  Fit(kTime, "00.0 ms");
  Fit(kCalls, "Calls");
  Fit(kGflops, "GFLOP/s");
  Fit(kOfPeak, "Of peak");
  Fit(kBytes, "00.0 MiB");
  FitToWidth();
}

// So that names stay readable, a narrow table gives up the bars and some room
// for shapes. Only after that does it scroll.
void OpsTable::FitToWidth() {
  const int first = ColumnsOf(rows().grouping()).front();
  const int least = 26 * fontMetrics().averageCharWidth();
  const auto room = [&] {
    return viewport()->width() - header()->length() + columnWidth(first);
  };
  Fit(kOp, "___BatchMatMul");
  Fit(kShare, "100.0%______");
  Fit(kShapes, "float32[1,112,112,64]");
  if (room() < least) {
    Fit(kShare, "100.0%");
    Fit(kShapes, "[1,56,56,192]");
  }
  if (first != kOp && state_.run() && room() > least) {
    // The ops of the first rows share the spare room with the names.
    int wanted = columnWidth(kOp);
    for (const OpTypeProfile& type :
         state_.run()->op_types | std::views::take(kCategoryColors))
      wanted = std::max(wanted,
                        fontMetrics().horizontalAdvance("____" + type.op) + 8);
    setColumnWidth(kOp,
                   std::min(wanted, columnWidth(kOp) + (room() - least) / 2));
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
