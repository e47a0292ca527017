#include "gui/models/live_tensors_model.h"

#include <algorithm>
#include <functional>

#include "gui/models/item_roles.h"
#include "gui/models/text.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

QVariant Alignment(int column) {
  const bool right = column == LiveTensorsModel::kBytes ||
                     column == LiveTensorsModel::kLifetime;
  return ((right ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
}

}  // namespace

void LiveTensorsModel::Show(const AllocatorUse* use, int64_t time_ns) {
  beginResetModel();
  run_ = state_.run();
  blocks_.clear();
  total_bytes_ = 0;
  if (use != nullptr) {
    for (const MemoryBlock& block : use->blocks) {
      if (block.begin_ns > time_ns || block.end_ns <= time_ns) continue;
      total_bytes_ += static_cast<double>(block.bytes);
      if (state_.Matches(block.node)) blocks_.push_back(block);
    }
  }
  std::ranges::stable_sort(blocks_, std::greater<>(), &MemoryBlock::bytes);
  endResetModel();
}

int LiveTensorsModel::RowOf(int node) const {
  const auto found = std::ranges::find(blocks_, node, &MemoryBlock::node);
  return found == blocks_.end() ? -1
                                : static_cast<int>(found - blocks_.begin());
}

int LiveTensorsModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(blocks_.size());
}

int LiveTensorsModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : kColumnCount;
}

QVariant LiveTensorsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const MemoryBlock& block = blocks_[index.row()];
  const int column = index.column();
  if (role == Qt::DisplayRole) return CellText(block, column);
  if (role == Qt::TextAlignmentRole) return Alignment(column);
  if (role == kShorterTextsRole && column == kTensor) {
    QStringList forms = run_->NameForms(run_->nodes[block.node].name);
    if (block.port > 0) {
      for (QString& form : forms) form += ':' + QString::number(block.port);
    }
    return forms;
  }
  if (role == kShorterTextsRole && column == kShape)
    return TypeForms(CellText(block, column));
  if (role == Qt::ToolTipRole && column <= kShape)
    return PlainToolTip(CellText(block, column));
  if (role == kOpTypeRole && (column == kOp || column == kShare))
    return run_->nodes[block.node].op_type;
  if (role == kBarRole && column == kShare)
    return static_cast<double>(block.bytes) /
           std::max<double>(blocks_.front().bytes, 1);
  return {};
}

QVariant LiveTensorsModel::headerData(int section, Qt::Orientation orientation,
                                      int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole) return Alignment(section);
  if (role != Qt::DisplayRole) return {};
  return QStringList{"Tensor", "Op", "Shape", "Size", "Share", "Alive for"}
      .value(section);
}

QString LiveTensorsModel::CellText(const MemoryBlock& block, int column) const {
  const NodeProfile& node = run_->nodes[block.node];
  switch (column) {
    case kTensor:
      return block.port < 0 ? node.name
                            : node.name + ':' + QString::number(block.port);
    case kOp:
      return node.op;
    case kShape:
      if (block.port == MemoryBlock::kScratch) return "scratch space";
      if (block.port == MemoryBlock::kPacked) return "packed copy";
      if (block.port == MemoryBlock::kProgram)
        return "all tensors of its compiled region";
      return block.port < node.outputs.size() ? node.outputs[block.port].label
                                              : QString();
    case kBytes:
      return ToQt(FormatBytes(block.bytes));
    case kShare:
      return ToQt(FormatShare(static_cast<double>(block.bytes) /
                              std::max(total_bytes_, 1.0)));
    default:
      return ToQt(
          FormatNanos(static_cast<double>(block.end_ns - block.begin_ns)));
  }
}

}  // namespace stepscope::gui
