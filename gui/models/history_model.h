// The daemon's stored runs that pass a filter, newest first. The runs of one
// search or one sweep of batch sizes are the children of one row.

#ifndef STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_
#define STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_

#include <QtCore/QString>
#include <QtCore/QStringList>
#include <QtGui/QStandardItemModel>
#include <cstdint>
#include <vector>

namespace stepscope::gui {

struct HistoryEntry {
  bool operator==(const HistoryEntry&) const = default;
  // The name that the user gave it, if any, and the model.
  QString Title() const;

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
  // These three are as in RunSummary.
  int64_t search_id = 0;
  int64_t sweep_id = 0;
  int64_t batch_size = 0;
};

class HistoryModel : public QStandardItemModel {
  Q_OBJECT

 public:
  // kName has the run's name and then its settings. Editing it renames the run.
  enum Column { kId, kModel, kMedian, kDate, kName, kColumnCount };

  HistoryModel();

  void SetEntries(std::vector<HistoryEntry> entries);
  // Each word must be in the run's number, name, model, engine or settings.
  void SetFilter(const QString& text);
  // All runs, whatever the filter.
  const std::vector<HistoryEntry>& entries() const { return all_; }

  // Returns 0 for the row of a search or a sweep.
  int64_t RunIdAt(const QModelIndex& index) const;
  // The index is invalid if the run has no row.
  QModelIndex IndexOf(int64_t run_id) const;

  QVariant data(const QModelIndex& index, int role) const override;
  bool setData(const QModelIndex& index, const QVariant& value,
               int role) override;

 Q_SIGNALS:
  // Emitted after the rows have been brought up to date.
  void Listed();
  void RenameRequested(int64_t run_id, const QString& name);

 private:
  void ApplyFilter();
  // `entry` must be newer than all that have rows.
  void AddRow(const HistoryEntry& entry);

  std::vector<HistoryEntry> all_;
  QStringList words_;
  std::vector<HistoryEntry> listed_;
  // These two hold the first item of a row, by run and by search or sweep.
  QHash<int64_t, QStandardItem*> runs_;
  QHash<int64_t, QStandardItem*> groups_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_
