#include "gui/models/history_model.h"

#include <QtCore/QDateTime>
#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

// The column is narrow; the tooltip has the settings in full.
QString ShortSettings(const QStringList& settings) {
  QStringList brief;
  for (const QString& setting : settings) {
    QString path = setting.section('=', 0, 0);
    if (path.count('.') > 1) path = path.section('.', -1);
    brief.append(path.remove("_parallelism_threads") + '=' +
                 setting.section('=', 1));
  }
  return brief.isEmpty() ? "defaults" : brief.join(", ");
}

QString CellText(const HistoryEntry& entry, int column) {
  switch (column) {
    case HistoryModel::kId:
      return QString::number(entry.run_id);
    case HistoryModel::kModel:
      return entry.model_name;
    case HistoryModel::kMedian:
      return entry.median_step_ms > 0 ? ToQt(FormatMillis(entry.median_step_ms))
                                      : "–";
    default:
      return ShortSettings(entry.settings);
  }
}

}  // namespace

void HistoryModel::SetEntries(std::vector<HistoryEntry> entries) {
  if (entries == entries_) return;
  beginResetModel();
  entries_ = std::move(entries);
  endResetModel();
}

int HistoryModel::RowOf(int64_t run_id) const {
  const auto found = std::ranges::find(entries_, run_id, &HistoryEntry::run_id);
  return found == entries_.end() ? -1
                                 : static_cast<int>(found - entries_.begin());
}

int HistoryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

int HistoryModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : kColumnCount;
}

QVariant HistoryModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const HistoryEntry& entry = entries_[index.row()];
  if (role == Qt::DisplayRole) return CellText(entry, index.column());
  if (role != Qt::ToolTipRole) return {};
  const QString created =
      QDateTime::fromMSecsSinceEpoch(entry.created_unix_micros / 1000)
          .toString("yyyy-MM-dd HH:mm:ss");
  return PlainToolTip(
      (QStringList{entry.model_name, created} + entry.settings).join('\n'));
}

QVariant HistoryModel::headerData(int section, Qt::Orientation orientation,
                                  int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{"Run", "Model", "Median", "Settings"}.value(section);
}

}  // namespace stepscope::gui
