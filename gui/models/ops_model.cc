#include "gui/models/ops_model.h"

#include <algorithm>

#include "gui/models/item_roles.h"
#include "gui/models/text.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

QVariant Alignment(int column) {
  const bool number = column == OpsModel::kCount || column == OpsModel::kTime ||
                      column == OpsModel::kGflops;
  return ((number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
}

}  // namespace

OpsModel::OpsModel(const ViewState& state) : state_(state) {
  connect(&state, &ViewState::RunChanged, this, &OpsModel::Rebuild);
  connect(&state, &ViewState::FilterChanged, this, &OpsModel::Rebuild);
  Rebuild();
}

void OpsModel::SetGrouping(Grouping grouping) {
  grouping_ = grouping;
  Rebuild();
}

Selection OpsModel::SelectionAt(int row) const {
  const NodeProfile& node = *rows_[row].node;
  if (grouping_ == Grouping::kByNode) return {.node = node.name};
  return {.op_type = node.op};
}

int OpsModel::SelectedRow() const {
  const NodeProfile* node = state_.selected_node();
  const QString& op = node != nullptr ? node->op : state_.selection().op_type;
  const auto found = std::ranges::find_if(rows_, [&](const Row& row) {
    return grouping_ == Grouping::kByNode ? row.node == node
                                          : row.node->op == op;
  });
  return found == rows_.end() ? -1 : static_cast<int>(found - rows_.begin());
}

int OpsModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int OpsModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : kColumnCount;
}

QVariant OpsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Row& row = rows_[index.row()];
  const int column = index.column();
  if (role == Qt::DisplayRole) return CellText(row, column);
  if (role == Qt::TextAlignmentRole) return Alignment(column);
  if (role == Qt::ToolTipRole && (column == kNode || column == kOp)) {
    return PlainToolTip(CellText(row, column));
  }
  if (role == kOpTypeRole && (column == kOp || column == kShare)) {
    return row.node->op_type;
  }
  if (role == kBarRole && column == kShare) {
    return largest_share_ > 0 ? row.cost.share / largest_share_ : 0.0;
  }
  return {};
}

QVariant OpsModel::headerData(int section, Qt::Orientation orientation,
                              int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole) return Alignment(section);
  if (role == Qt::InitialSortOrderRole) {
    const bool text = section == kNode || section == kOp || section == kDevice;
    return text ? Qt::AscendingOrder : Qt::DescendingOrder;
  }
  if (role != Qt::DisplayRole) return {};
  return QStringList{"Node", "Op",    "Nodes",  "Device",
                     "Time", "Share", "GFLOP/s"}
      .value(section);
}

void OpsModel::sort(int column, Qt::SortOrder order) {
  sort_column_ = column;
  sort_order_ = order;
  Rebuild();
}

void OpsModel::Rebuild() {
  beginResetModel();
  rows_.clear();
  run_ = state_.run();
  if (run_ && grouping_ == Grouping::kByNode) {
    for (const int index : run_->nodes_by_cost) {
      const NodeProfile& node = run_->nodes[index];
      if (state_.Matches(node)) rows_.push_back({&node, 1, node.cost});
    }
  } else if (run_) {
    for (const OpTypeProfile& op_type : run_->op_types) {
      const Row row = SumOver(op_type);
      if (row.count > 0) rows_.push_back(row);
    }
  }
  std::ranges::stable_sort(rows_, [this](const Row& a, const Row& b) {
    return sort_order_ == Qt::AscendingOrder ? Precedes(a, b) : Precedes(b, a);
  });
  largest_share_ = 0;
  for (const Row& row : rows_) {
    largest_share_ = std::max(largest_share_, row.cost.share);
  }
  endResetModel();
}

OpsModel::Row OpsModel::SumOver(const OpTypeProfile& op_type) const {
  Row sum;
  double kiloflops = 0;
  for (const int index : op_type.nodes) {
    const NodeProfile& node = run_->nodes[index];
    if (!state_.Matches(node)) continue;
    if (sum.count++ == 0) sum.node = &node;
    sum.cost.time_us += node.cost.time_us;
    sum.cost.share += node.cost.share;
    kiloflops += node.cost.gflops_per_second * node.cost.time_us;
  }
  if (kiloflops > 0) sum.cost.gflops_per_second = kiloflops / sum.cost.time_us;
  return sum;
}

bool OpsModel::Precedes(const Row& a, const Row& b) const {
  switch (sort_column_) {
    case kNode:
      return a.node->name < b.node->name;
    case kOp:
      return a.node->op < b.node->op;
    case kCount:
      return a.count < b.count;
    case kDevice:
      return run_->devices[a.node->device] < run_->devices[b.node->device];
    case kGflops:
      return a.cost.gflops_per_second < b.cost.gflops_per_second;
    default:
      return a.cost.time_us < b.cost.time_us;
  }
}

QString OpsModel::CellText(const Row& row, int column) const {
  switch (column) {
    case kNode:
      return row.node->name;
    case kOp:
      return row.node->op;
    case kCount:
      return QString::number(row.count);
    case kDevice:
      return run_->devices[row.node->device];
    case kTime:
      return ToQt(FormatMicros(row.cost.time_us));
    case kShare:
      return ToQt(FormatShare(row.cost.share));
    default:
      return row.cost.gflops_per_second > 0
                 ? QString::number(row.cost.gflops_per_second, 'f', 2)
                 : "–";
  }
}

}  // namespace stepscope::gui
