#include "gui/models/history_model.h"

#include <QtCore/QDateTime>
#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

constexpr int kRunIdRole = Qt::UserRole + 100;
constexpr int kOwnNameRole = kRunIdRole + 1;

// The column is narrow; the tooltip has the settings in full.
QString ShortSettings(const QStringList& settings) {
  QStringList brief;
  for (const QString& setting : settings) {
    QString path = setting.section('=', 0, 0);
    if (path.count('.') > 1 || path.startsWith("stepscope."))
      path = path.section('.', -1);
    brief.append(path.remove("_parallelism_threads") + '=' +
                 setting.section('=', 1));
  }
  return brief.isEmpty() ? "defaults" : brief.join(", ");
}

QDateTime DateOf(const HistoryEntry& entry) {
  return QDateTime::fromMSecsSinceEpoch(entry.created_unix_micros / 1000);
}

QString ShortDate(const HistoryEntry& entry) {
  const QDateTime date = DateOf(entry);
  const QDate today = QDate::currentDate();
  return date.toString(date.date() == today                 ? "HH:mm"
                       : date.date().year() == today.year() ? "d MMM"
                                                            : "MMM yyyy");
}

QString SettingsText(const HistoryEntry& entry) {
  if (entry.engine == "stepscope") return ShortSettings(entry.settings);
  return entry.settings.isEmpty()
             ? entry.engine
             : entry.engine + ", " + ShortSettings(entry.settings);
}

// Under the row of its search or sweep, a run need not repeat the model.
QString ModelText(const HistoryEntry& entry) {
  if (entry.sweep_id != 0) return QString("batch %1").arg(entry.batch_size);
  return entry.search_id != 0 && !entry.name.isEmpty()
             ? QString(entry.name).remove("tuning: ")
             : entry.model_name;
}

QString NameText(const HistoryEntry& entry) {
  if (entry.name.isEmpty() || entry.search_id != 0) return SettingsText(entry);
  return entry.settings.isEmpty() ? entry.name
                                  : entry.name + ", " + SettingsText(entry);
}

QList<QStandardItem*> MakeRow(const QStringList& cells,
                              const HistoryEntry& entry,
                              const QStringList& more_tips) {
  const QString tip =
      PlainToolTip((QStringList{entry.model_name,
                                DateOf(entry).toString("yyyy-MM-dd HH:mm:ss"),
                                "Engine: " + entry.engine} +
                    more_tips)
                       .join('\n'));
  QList<QStandardItem*> row;
  for (const QString& text : cells) {
    auto* item = new QStandardItem(text);
    item->setEditable(false);
    item->setToolTip(tip);
    row.append(item);
  }
  return row;
}

}  // namespace

QString HistoryEntry::Title() const {
  return name.isEmpty() ? model_name : name + "  ·  " + model_name;
}

HistoryModel::HistoryModel() {
  setHorizontalHeaderLabels(
      {"Run", "Model", "Median", "Date", "Name, settings"});
}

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
  // When new runs arrive, the old rows stay, because removing them would close
  // the editor if the user is renaming a run.
  ptrdiff_t added = std::ssize(passed) - std::ssize(listed_);
  if (added < 0 ||
      !std::equal(listed_.begin(), listed_.end(), passed.begin() + added)) {
    runs_.clear();
    groups_.clear();
    setRowCount(0);
    added = std::ssize(passed);
  }
  while (added > 0) AddRow(passed[--added]);
  listed_ = std::move(passed);
  Q_EMIT Listed();
}

void HistoryModel::AddRow(const HistoryEntry& entry) {
  const int64_t group_id =
      entry.search_id != 0 ? entry.search_id : entry.sweep_id;
  const QList<QStandardItem*> row = MakeRow(
      {QString::number(entry.run_id), ModelText(entry),
       entry.median_step_ms > 0 ? ToQt(FormatMillis(entry.median_step_ms))
                                : "–",
       ShortDate(entry), NameText(entry)},
      entry,
      entry.name.isEmpty() ? entry.settings
                           : QStringList{entry.name} + entry.settings);
  row[kId]->setData(qlonglong{entry.run_id}, kRunIdRole);
  row[kName]->setData(entry.name, kOwnNameRole);
  row[kName]->setEditable(true);
  runs_[entry.run_id] = row[kId];
  if (group_id == 0) return insertRow(0, row);
  QStandardItem*& group = groups_[group_id];
  if (group == nullptr) {
    insertRow(0, MakeRow({{}, entry.model_name, {}, ShortDate(entry), {}},
                         entry, {}));
    group = item(0, kId);
  }
  group->insertRow(0, row);
  item(group->row(), kName)
      ->setText((entry.search_id != 0 ? "search, " : "sweep, ") +
                Counted(group->rowCount(), "run"));
}

int64_t HistoryModel::RunIdAt(const QModelIndex& index) const {
  return index.siblingAtColumn(kId).data(kRunIdRole).toLongLong();
}

QModelIndex HistoryModel::IndexOf(int64_t run_id) const {
  return indexFromItem(runs_.value(run_id));
}

QVariant HistoryModel::data(const QModelIndex& index, int role) const {
  return QStandardItemModel::data(index,
                                  role == Qt::EditRole ? kOwnNameRole : role);
}

bool HistoryModel::setData(const QModelIndex& index, const QVariant& value,
                           int role) {
  if (role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable))
    return false;
  const QString name = value.toString().trimmed();
  if (name != index.data(kOwnNameRole))
    Q_EMIT RenameRequested(RunIdAt(index), name);
  return true;
}

}  // namespace stepscope::gui

#include "gui/models/history_model.moc"
