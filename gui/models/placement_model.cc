#include "gui/models/placement_model.h"

#include <algorithm>

#include "gui/models/item_roles.h"
#include "gui/models/text.h"

namespace stepscope::gui {
namespace {

// A child's id is the row of its group, plus 1.
constexpr quintptr kGroupId = 0;

}  // namespace

void PlacementModel::Rebuild(bool is_watched) {
  beginResetModel();
  groups_.clear();
  run_ = is_watched ? state_.run() : nullptr;
  if (run_) {
    AddCrossings();
    AddDevices();
  }
  std::erase_if(groups_,
                [](const Group& group) { return group.nodes.empty(); });
  endResetModel();
}

void PlacementModel::AddCrossings() {
  Group& group = groups_.emplace_back();
  double bytes = 0;
  double time_us = 0;
  for (const Crossing& crossing : FindCrossings(*run_)) {
    if (!state_.Matches(crossing.tensor.node)) continue;
    group.nodes.push_back(crossing.tensor.node);
    group.crossings.push_back(crossing);
    bytes += static_cast<double>(crossing.bytes);
    time_us += crossing.time_us.value_or(0);
  }
  group.title = "Between devices  ·  " +
                Counted(std::ssize(group.nodes), "crossing") + "  ·  " +
                BytesText(bytes);
  if (time_us > 0) group.title += "  ·  " + ToQt(FormatMicros(time_us));
}

void PlacementModel::AddDevices() {
  std::vector<Group> devices(run_->devices.size());
  std::vector<double> time_us(devices.size());
  const auto add = [&](int index) {
    const NodeProfile& node = run_->nodes[index];
    if (!state_.Matches(index) || IsTransfer(node.op)) return;
    devices[node.device].nodes.push_back(index);
    time_us[node.device] += node.cost.time_us;
  };
  for (const int index : run_->nodes_by_cost) add(index);
  for (int index = 0; index < std::ssize(run_->nodes); ++index) {
    if (!run_->nodes[index].ran() && run_->activity.nodes[index].is_in_graph)
      add(index);
  }
  for (int i = 0; i < std::ssize(devices); ++i) {
    devices[i].title = run_->devices[i] + "  ·  " +
                       Counted(std::ssize(devices[i].nodes), "node") + "  ·  " +
                       ToQt(FormatMicros(time_us[i]));
    groups_.push_back(std::move(devices[i]));
  }
}

int PlacementModel::NodeAt(const QModelIndex& index) const {
  if (!index.isValid() || index.internalId() == kGroupId) return -1;
  return groups_[index.internalId() - 1].nodes[index.row()];
}

QModelIndex PlacementModel::IndexOf(int node) const {
  for (size_t group = 0; group < groups_.size(); ++group) {
    const std::vector<int>& nodes = groups_[group].nodes;
    if (const auto found = std::ranges::find(nodes, node);
        found != nodes.end() && groups_[group].crossings.empty())
      return createIndex(static_cast<int>(found - nodes.begin()), 0, group + 1);
  }
  return {};
}

QModelIndex PlacementModel::index(int row, int column,
                                  const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column,
                     parent.isValid() ? parent.row() + 1 : kGroupId);
}

QModelIndex PlacementModel::parent(const QModelIndex& child) const {
  if (!child.isValid() || child.internalId() == kGroupId) return {};
  return createIndex(static_cast<int>(child.internalId()) - 1, 0, kGroupId);
}

int PlacementModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(groups_.size());
  if (parent.column() > 0 || parent.internalId() != kGroupId) return 0;
  return static_cast<int>(groups_[parent.row()].nodes.size());
}

int PlacementModel::columnCount(const QModelIndex& /*parent*/) const {
  return kColumnCount;
}

QVariant PlacementModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const int column = index.column();
  if (index.internalId() == kGroupId) {
    if (role == kHeadingRole) return true;
    return role == Qt::DisplayRole && column == kName
               ? groups_[index.row()].title
               : QVariant();
  }
  const Group& group = groups_[index.internalId() - 1];
  if (role == Qt::DisplayRole) return CellText(group, index.row(), column);
  if (role == Qt::TextAlignmentRole)
    return headerData(column, Qt::Horizontal, role);
  if (role == kWrapsRole) return column == kWhy;
  if (column != kName) return {};
  const NodeProfile& node = run_->nodes[NodeAt(index)];
  if (role == kShorterTextsRole) return run_->NameForms(node.name);
  if (role == kOpTypeRole) return node.op_type;
  if (role == Qt::ToolTipRole) return PlainToolTip(node.name + '\n' + node.op);
  return {};
}

QVariant PlacementModel::headerData(int section, Qt::Orientation orientation,
                                    int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole)
    return ((section == kTime ? Qt::AlignRight : Qt::AlignLeft) |
            Qt::AlignVCenter)
        .toInt();
  if (role != Qt::DisplayRole) return {};
  return QStringList{"Node", "Time", "Why it is there, or what crosses"}.value(
      section);
}

QString PlacementModel::CellText(const Group& group, int row,
                                 int column) const {
  const NodeProfile& node = run_->nodes[group.nodes[row]];
  if (column == kName) return node.name;
  if (group.crossings.empty()) {
    if (column == kWhy) return node.placement_reason;
    return node.ran() ? ToQt(FormatMicros(node.cost.time_us)) : "–";
  }
  const Crossing& crossing = group.crossings[row];
  if (column == kTime)
    return crossing.time_us ? ToQt(FormatMicros(*crossing.time_us)) : "–";
  const QString what = crossing.tensor.port == NodeInput::kControl ? "A signal"
                       : crossing.bytes > 0 ? BytesText(crossing.bytes)
                                            : "A tensor";
  return QString("%1 from %2 to %3")
      .arg(what, run_->devices[node.device], run_->devices[crossing.to_device]);
}

}  // namespace stepscope::gui
