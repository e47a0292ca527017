// The daemon's stored runs that pass a filter, newest first.

#ifndef STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_
#define STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_

#include <QtCore/QAbstractTableModel>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <cstdint>
#include <vector>

namespace stepscope::gui {

struct HistoryEntry {
  bool operator==(const HistoryEntry&) const = default;

  int64_t run_id = 0;
  int64_t created_unix_micros = 0;
  QString model_name;
  // What the user called it, if anything.
  QString name;
  QString engine = "stepscope";
  // As "path=value".
  QStringList settings;
  // 0 if no step was timed.
  double median_step_ms = 0;
};

class HistoryModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  // Editing kName renames the run.
  enum Column { kId, kName, kMedian, kSettings, kColumnCount };

  void SetEntries(std::vector<HistoryEntry> entries);
  // Each word must be in the run's number, name, model, engine or settings.
  void SetFilter(const QString& text);
  bool has_runs() const { return !all_.empty(); }

  int64_t RunIdAt(int row) const { return entries_[row].run_id; }
  // -1 if there is no such run.
  int RowOf(int64_t run_id) const;

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;
  bool setData(const QModelIndex& index, const QVariant& value,
               int role) override;

 Q_SIGNALS:
  void RenameRequested(int64_t run_id, const QString& name);

 private:
  void ApplyFilter();

  std::vector<HistoryEntry> all_;
  QStringList words_;
  std::vector<HistoryEntry> entries_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_
