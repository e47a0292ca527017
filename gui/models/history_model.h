// The daemon's stored runs, newest first.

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
  // As "path=value".
  QStringList settings;
  // 0 if no step was timed.
  double median_step_ms = 0;
};

class HistoryModel : public QAbstractTableModel {
 public:
  enum Column { kId, kModel, kMedian, kSettings, kColumnCount };

  void SetEntries(std::vector<HistoryEntry> entries);
  int64_t RunIdAt(int row) const { return entries_[row].run_id; }
  // -1 if there is no such run.
  int RowOf(int64_t run_id) const;

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;

 private:
  std::vector<HistoryEntry> entries_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_HISTORY_MODEL_H_
