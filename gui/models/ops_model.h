// The op table of the run on show: a row for each node that passes the filter,
// or the sums over those nodes for each op type.

#ifndef STEPSCOPE_GUI_MODELS_OPS_MODEL_H_
#define STEPSCOPE_GUI_MODELS_OPS_MODEL_H_

#include <QtCore/QAbstractTableModel>
#include <vector>

#include "gui/models/view_state.h"

namespace stepscope::gui {

class OpsModel : public QAbstractTableModel {
 public:
  enum class Grouping { kByNode, kByOpType };
  enum Column {
    kNode,
    kOp,
    kCount,
    kDevice,
    kTime,
    kShare,
    kGflops,
    kColumnCount
  };

  explicit OpsModel(const ViewState& state);

  Grouping grouping() const { return grouping_; }
  void SetGrouping(Grouping grouping);

  Selection SelectionAt(int row) const;
  // The row of the selection, or of the selected node's op type; else -1.
  int SelectedRow() const;

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;
  void sort(int column, Qt::SortOrder order) override;

 private:
  struct Row {
    // For an op type, its costliest node.
    const NodeProfile* node = nullptr;
    int count = 0;
    Cost cost;
  };

  void Rebuild();
  Row SumOver(const OpTypeProfile& op_type) const;
  bool Precedes(const Row& a, const Row& b) const;
  QString CellText(const Row& row, int column) const;

  const ViewState& state_;
  // Keeps the rows' nodes alive.
  std::shared_ptr<const RunAnalysis> run_;
  Grouping grouping_ = Grouping::kByNode;
  int sort_column_ = kTime;
  Qt::SortOrder sort_order_ = Qt::DescendingOrder;
  std::vector<Row> rows_;
  double largest_share_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPS_MODEL_H_
