#include "gui/models/history_model.h"

#include <QtCore/QDateTime>
#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "runtime/profile/report/units.h"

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
    case HistoryModel::kName:
      return entry.name.isEmpty() ? entry.model_name : entry.name;
    case HistoryModel::kMedian:
      return entry.median_step_ms > 0 ? ToQt(FormatMillis(entry.median_step_ms))
                                      : "–";
    default:
      if (entry.engine == "stepscope") return ShortSettings(entry.settings);
      return entry.settings.isEmpty()
                 ? entry.engine
                 : entry.engine + ", " + ShortSettings(entry.settings);
  }
}

}  // namespace

void HistoryModel::SetEntries(std::vector<HistoryEntry> entries) {
  all_ = std::move(entries);
  ApplyFilter();
}

void HistoryModel::SetFilter(const QString& text) {
  words_ = text.split(' ', Qt::SkipEmptyParts);
  ApplyFilter();
}

void HistoryModel::ApplyFilter() {
  std::vector<HistoryEntry> passed;
  for (const HistoryEntry& entry : all_) {
    const QString text = (QStringList{QString::number(entry.run_id), entry.name,
                                      entry.model_name, entry.engine} +
                          entry.settings)
                             .join(' ');
    if (std::ranges::all_of(words_, [&](const QString& word) {
          return text.contains(word, Qt::CaseInsensitive);
        }))
      passed.push_back(entry);
  }
  // When new runs arrive, the model is not reset, because that would close the
  // editor if the user is renaming a run.
  const int added = static_cast<int>(std::ssize(passed) - std::ssize(entries_));
  if (added >= 0 &&
      std::equal(entries_.begin(), entries_.end(), passed.begin() + added)) {
    if (added == 0) return;
    beginInsertRows({}, 0, added - 1);
    entries_ = std::move(passed);
    return endInsertRows();
  }
  beginResetModel();
  entries_ = std::move(passed);
  endResetModel();
}

Qt::ItemFlags HistoryModel::flags(const QModelIndex& index) const {
  return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable,
                                                   index.column() == kName);
}

bool HistoryModel::setData(const QModelIndex& index, const QVariant& value,
                           int role) {
  if (role != Qt::EditRole || index.column() != kName) return false;
  const HistoryEntry& entry = entries_[index.row()];
  const QString name = value.toString().trimmed();
  if (name != entry.name) Q_EMIT RenameRequested(entry.run_id, name);
  return true;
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
  if (role == Qt::EditRole) return entry.name;
  if (role != Qt::ToolTipRole) return {};
  const QString created =
      QDateTime::fromMSecsSinceEpoch(entry.created_unix_micros / 1000)
          .toString("yyyy-MM-dd HH:mm:ss");
  return PlainToolTip(
      (QStringList{entry.model_name, created, "Engine: " + entry.engine} +
       entry.settings)
          .join('\n'));
}

QVariant HistoryModel::headerData(int section, Qt::Orientation orientation,
                                  int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{"Run", "Name", "Median", "Settings"}.value(section);
}

}  // namespace stepscope::gui

#include "gui/models/history_model.moc"
