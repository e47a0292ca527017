#include "gui/models/text_table.h"

#include "gui/models/item_roles.h"
#include "gui/models/text.h"

namespace stepscope::gui {

void TextTable::Show(QList<Column> columns, int rows, Cell cell) {
  beginResetModel();
  columns_ = std::move(columns);
  rows_ = rows;
  cell_ = std::move(cell);
  endResetModel();
}

int TextTable::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : rows_;
}

int TextTable::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(columns_.size());
}

QVariant TextTable::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::DisplayRole) return cell_(index.row(), index.column());
  if (role == Qt::ToolTipRole)
    return PlainToolTip(cell_(index.row(), index.column()));
  if (const auto& shorten = columns_[index.column()].shorten;
      role == kShorterTextsRole && shorten)
    return shorten(cell_(index.row(), index.column()));
  return role == Qt::TextAlignmentRole
             ? headerData(index.column(), Qt::Horizontal, role)
             : QVariant();
}

QVariant TextTable::headerData(int section, Qt::Orientation orientation,
                               int role) const {
  if (orientation != Qt::Horizontal || section < 0 ||
      section >= columns_.size())
    return {};
  if (role == Qt::DisplayRole) return columns_[section].title;
  if (role != Qt::TextAlignmentRole) return {};
  const bool is_figure = columns_[section].kind == Column::Kind::kFigure;
  return ((is_figure ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter)
      .toInt();
}

}  // namespace stepscope::gui
