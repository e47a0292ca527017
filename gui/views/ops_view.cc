#include "gui/views/ops_view.h"

#include <QtCore/QScopedValueRollback>
#include <QtGui/QPainter>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QRadioButton>
#include <QtWidgets/QVBoxLayout>

#include "gui/views/cell_delegate.h"
#include "gui/views/theme.h"

namespace stepscope::gui {

OpsTable::OpsTable(ViewState& state)
    : state_(state), model_(new OpsModel(state)) {
  setAccessibleName("Ops");
  model_->setParent(this);
  setModel(model_);
  setItemDelegate(new CellDelegate(this));
  StyleAsTable(*this);
  setAlternatingRowColors(true);
  setTextElideMode(Qt::ElideMiddle);
  setSortingEnabled(true);
  sortByColumn(OpsModel::kTime, Qt::DescendingOrder);
  SetGrouping(OpsModel::Grouping::kByNode);

  const auto select_row = [this](const QModelIndex& index) {
    if (!marking_) state_.Select(model_->SelectionAt(index.row()));
  };
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [select_row](const QItemSelection& selected) {
            if (!selected.isEmpty()) select_row(selected.first().topLeft());
          });
  connect(this, &QTreeView::clicked, this, select_row);
  connect(model_, &OpsModel::modelReset, this, &OpsTable::MarkSelection);
  connect(&state, &ViewState::SelectionChanged, this, &OpsTable::MarkSelection);
}

void OpsTable::SetGrouping(OpsModel::Grouping grouping) {
  model_->SetGrouping(grouping);
  const bool by_node = grouping == OpsModel::Grouping::kByNode;
  setColumnHidden(OpsModel::kNode, !by_node);
  setColumnHidden(OpsModel::kDevice, !by_node);
  setColumnHidden(OpsModel::kCount, by_node);
  header()->setSectionResizeMode(QHeaderView::Interactive);
  // Each column is as wide as a sample of its text.
  const auto fit = [this](int column, const QString& text) {
    setColumnWidth(column, fontMetrics().horizontalAdvance(text) + 16);
  };
  fit(OpsModel::kOp,
      by_node ? "____BatchMatMulV2" : "____DepthwiseConv2dNative");
  fit(OpsModel::kCount, "Nodes___");
  fit(OpsModel::kDevice, "Device");
  fit(OpsModel::kTime, "00.0 ms_");
  fit(OpsModel::kShare, "100.0%_________");
  fit(OpsModel::kGflops, "GFLOP/s");
  header()->setSectionResizeMode(by_node ? OpsModel::kNode : OpsModel::kShare,
                                 QHeaderView::Stretch);
}

void OpsTable::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (model_->rowCount({}) > 0) return;
  QPainter painter(viewport());
  PaintEmptyState(painter, viewport()->rect(),
                  state_.filter().isEmpty() ? "No node ran in a traced step."
                                            : "No node matches the filter.");
}

void OpsTable::MarkSelection() {
  const QScopedValueRollback marking(marking_, true);
  const QModelIndex row = model_->index(model_->SelectedRow(), OpsModel::kOp);
  setCurrentIndex(row);
  scrollTo(row);
}

OpsView::OpsView(ViewState& state) {
  auto* table = new OpsTable(state);
  table->setObjectName("ops");
  auto* by_node = new QRadioButton("By node");
  by_node->setChecked(true);
  auto* by_type = new QRadioButton("By op type");
  by_type->setObjectName("by_op_type");
  connect(by_type, &QRadioButton::toggled, table, [table](bool on) {
    table->SetGrouping(on ? OpsModel::Grouping::kByOpType
                          : OpsModel::Grouping::kByNode);
  });

  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(10, 6, 10, 6);
  bar->setSpacing(12);
  bar->addWidget(by_node);
  bar->addWidget(by_type);
  bar->addStretch();
  bar->addWidget(MutedLabel("Medians over the traced steps"));
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(table);
}

}  // namespace stepscope::gui
