// The current run's nodes, grouped by their device and with the reason for each
// choice. A first group lists the tensors that cross between devices.

#ifndef STEPSCOPE_GUI_MODELS_PLACEMENT_MODEL_H_
#define STEPSCOPE_GUI_MODELS_PLACEMENT_MODEL_H_

#include <QtCore/QAbstractItemModel>
#include <vector>

#include "gui/models/transfers.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

class PlacementModel : public QAbstractItemModel {
 public:
  // A group's row has only a title, in the first column.
  enum Column { kName, kTime, kWhy, kColumnCount };

  explicit PlacementModel(const ViewState& state) : state_(state) {}

  // Lists what passes the filter, or nothing unless `is_watched`.
  void Rebuild(bool is_watched);

  // Returns an index into RunAnalysis::nodes, or -1 for a group.
  int NodeAt(const QModelIndex& index) const;
  // Returns the node's row under its device, or an invalid index.
  QModelIndex IndexOf(int node) const;

  QModelIndex index(int row, int column,
                    const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;

 private:
  struct Group {
    QString title;
    std::vector<int> nodes;
    // Only in the group of crossings, where it has one for each node.
    std::vector<Crossing> crossings;
  };

  void AddCrossings();
  void AddDevices();
  QString CellText(const Group& group, int row, int column) const;

  const ViewState& state_;
  std::shared_ptr<const RunAnalysis> run_;
  std::vector<Group> groups_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_PLACEMENT_MODEL_H_
