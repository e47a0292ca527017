#include "gui/models/ops_model.h"

#include <algorithm>

#include "gui/models/item_roles.h"
#include "gui/models/text.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

bool IsNumber(int column) {
  return column == OpsModel::kCount ||
         (column >= OpsModel::kTime && column <= OpsModel::kBytes);
}

QVariant Alignment(int column) {
  const bool right = IsNumber(column) && column != OpsModel::kShare;
  return ((right ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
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

void OpsModel::SetWatched(bool watched) {
  watched_ = watched;
  if (watched && !run_) Rebuild();
}

Selection OpsModel::SelectionAt(const QModelIndex& index) const {
  const Row& row = RowAt(index);
  if (row.node == nullptr)
    return {.scope = row.item != nullptr ? row.item->path : QString()};
  if (grouping_ == Grouping::kByOpType) return {.op_type = row.node->op};
  return {.node = row.node->name};
}

QModelIndex OpsModel::SelectedIndex() const {
  if (!run_ || run_ != state_.run()) return {};
  const Selection& selection = state_.selection();
  const NodeProfile* node = state_.selected_node() < 0
                                ? nullptr
                                : &run_->nodes[state_.selected_node()];
  const QString& op = node != nullptr ? node->op : selection.op_type;
  const auto found =
      std::find_if(rows_.begin() + 1, rows_.end(), [&](const Row& row) {
        if (row.count == 0) return false;
        if (row.node == nullptr) return row.item->path == selection.scope;
        return grouping_ == Grouping::kByOpType ? row.node->op == op
                                                : row.node == node;
      });
  if (found == rows_.end()) return {};
  return createIndex(found->position, 0, found - rows_.begin());
}

QModelIndex OpsModel::index(int row, int column,
                            const QModelIndex& parent) const {
  if (row < 0 || row >= rowCount(parent) || column < 0 ||
      column >= kColumnCount)
    return {};
  return createIndex(row, column, RowAt(parent).children[row]);
}

QModelIndex OpsModel::parent(const QModelIndex& child) const {
  const int parent = RowAt(child).parent;
  return parent == 0 ? QModelIndex()
                     : createIndex(rows_[parent].position, 0, parent);
}

int OpsModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0
                             : static_cast<int>(RowAt(parent).children.size());
}

int OpsModel::columnCount(const QModelIndex& /*parent*/) const {
  return kColumnCount;
}

Qt::ItemFlags OpsModel::flags(const QModelIndex& index) const {
  return QAbstractItemModel::flags(index).setFlag(Qt::ItemNeverHasChildren,
                                                  RowAt(index).node != nullptr);
}

QVariant OpsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Row& row = RowAt(index);
  const int column = index.column();
  if (role == Qt::DisplayRole) return CellText(row, column);
  if (role == Qt::TextAlignmentRole) return Alignment(column);
  if (role == kShorterTextsRole && column == kNode && row.item == nullptr)
    return run_->NameForms(row.node->name);
  if (role == kShorterTextsRole && column == kShapes)
    return TypeForms(CellText(row, column));
  if (role == Qt::ToolTipRole && !IsNumber(column))
    return PlainToolTip(CellText(row, column));
  if (role == kOpTypeRole && column == kShare)
    return row.node ? row.node->op_type : -1;
  if (role == kOpTypeRole && column == kOp && row.node != nullptr)
    return row.node->op_type;
  if (role == kBarRole && column == kShare)
    return largest_share_ > 0 ? row.cost.share / largest_share_ : 0.0;
  return {};
}

QVariant OpsModel::headerData(int section, Qt::Orientation orientation,
                              int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole) return Alignment(section);
  if (role == Qt::InitialSortOrderRole)
    return IsNumber(section) ? Qt::DescendingOrder : Qt::AscendingOrder;
  if (role == Qt::ToolTipRole && section == kBytes)
    return "Read and written in one step";
  if (role == Qt::ToolTipRole && section == kOfPeak)
    return "The share of the GPU's measured peak, of arithmetic or of memory, "
           "whichever is the limit";
  if (role != Qt::DisplayRole) return {};
  if (section == kNode && grouping_ == Grouping::kByScope) return "Scope";
  return QStringList{"Node",  "Op",      "Nodes",   "Time",  "Share",
                     "Calls", "GFLOP/s", "Of peak", "Bytes", "Outputs"}
      .value(section);
}

void OpsModel::sort(int column, Qt::SortOrder order) {
  sort_column_ = column;
  sort_order_ = order;
  Rebuild();
}

void OpsModel::Rebuild() {
  beginResetModel();
  rows_.assign(1, {});
  run_ = watched_ ? state_.run() : nullptr;
  if (run_) {
    if (grouping_ == Grouping::kByOpType) {
      AddOpTypes();
    } else if (grouping_ == Grouping::kByScope) {
      AddScopes();
    } else {
      AddNodes();
    }
  }
  largest_share_ = 0;
  for (int i = 1; i < rows_.size(); ++i) {
    if (rows_[i].count > 0) rows_[rows_[i].parent].children.push_back(i);
    largest_share_ = std::max(largest_share_, rows_[i].cost.share);
  }
  const auto precedes = [this](int a, int b) {
    return sort_order_ == Qt::AscendingOrder ? Precedes(rows_[a], rows_[b])
                                             : Precedes(rows_[b], rows_[a]);
  };
  for (Row& row : rows_) {
    if (!std::ranges::is_sorted(row.children, precedes))
      std::ranges::stable_sort(row.children, precedes);
    for (int i = 0; i < row.children.size(); ++i)
      rows_[row.children[i]].position = i;
  }
  endResetModel();
}

void OpsModel::AddNodes() {
  rows_.reserve(run_->nodes.size() + 1);
  for (const int index : run_->nodes_by_cost) {
    const NodeProfile& node = run_->nodes[index];
    if (state_.Matches(index))
      rows_.push_back({.node = &node, .count = 1, .cost = node.cost});
  }
}

void OpsModel::AddOpTypes() {
  for (const OpTypeProfile& op_type : run_->op_types) {
    Row& sum = rows_.emplace_back();
    for (const int index : op_type.nodes) {
      if (!state_.Matches(index)) continue;
      if (sum.count++ == 0) sum.node = &run_->nodes[index];
      sum.cost += run_->nodes[index].cost;
    }
  }
}

void OpsModel::AddScopes() {
  const std::vector<ScopeTree::Item>& items = run_->scopes.items();
  rows_.resize(items.size());
  for (size_t i = items.size() - 1; i > 0; --i) {
    Row& row = rows_[i];
    row.item = &items[i];
    row.parent = items[i].parent;
    if (!items[i].is_scope()) {
      const int index = run_->nodes_by_cost[items[i].node];
      if (!state_.Matches(index)) continue;
      row.node = &run_->nodes[index];
      row.count = 1;
      row.cost = row.node->cost;
    }
    rows_[row.parent].count += row.count;
    rows_[row.parent].cost += row.cost;
  }
}

bool OpsModel::Precedes(const Row& a, const Row& b) const {
  switch (sort_column_) {
    case kCount:
      return a.count < b.count;
    case kTime:
    case kShare:
      return a.cost.time_us < b.cost.time_us;
    case kCalls:
      return a.cost.calls < b.cost.calls;
    case kGflops:
      return a.cost.gflops_per_second() < b.cost.gflops_per_second();
    case kOfPeak:
      return a.cost.share_of_peak() < b.cost.share_of_peak();
    case kBytes:
      return a.cost.bytes < b.cost.bytes;
    case kShapes: {
      const auto bytes = [](const Row& row) {
        return row.node == nullptr || row.node->outputs.empty()
                   ? 0
                   : row.node->outputs[0].bytes;
      };
      return bytes(a) < bytes(b);
    }
    default:
      return CellText(a, sort_column_) < CellText(b, sort_column_);
  }
}

QString OpsModel::CellText(const Row& row, int column) const {
  const Cost& cost = row.cost;
  switch (column) {
    case kNode:
      return row.item != nullptr ? row.item->label : row.node->name;
    case kCount:
      return QString::number(row.count);
    case kTime:
      return cost.calls > 0 ? ToQt(FormatMicros(cost.time_us)) : "–";
    case kShare:
      return ToQt(FormatShare(cost.share));
    case kCalls:
      return QString::number(cost.calls);
    case kGflops:
      return cost.flops > 0 ? QString::number(cost.gflops_per_second(), 'f', 2)
                            : "–";
    case kOfPeak:
      return cost.rated_us > 0 ? ToQt(FormatShare(cost.share_of_peak())) : "–";
    case kBytes:
      return cost.bytes > 0 ? BytesText(cost.bytes) : "–";
    default:
      break;
  }
  if (row.node == nullptr) return {};
  return column == kOp ? row.node->op : row.node->OutputLabels().join(", ");
}

}  // namespace stepscope::gui
