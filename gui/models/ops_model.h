// The op table of the current run. It has a row for each node that passes the
// filter, or else the sums over those nodes for each op type, or else a tree of
// the sums for each name scope.

#ifndef STEPSCOPE_GUI_MODELS_OPS_MODEL_H_
#define STEPSCOPE_GUI_MODELS_OPS_MODEL_H_

#include <QtCore/QAbstractItemModel>
#include <vector>

#include "gui/models/view_state.h"

namespace stepscope::gui {

class OpsModel : public QAbstractItemModel {
 public:
  enum class Grouping { kByNode, kByOpType, kByScope };
  enum Column {
    kNode,
    kOp,
    kCount,
    kTime,
    kShare,
    kCalls,
    kGflops,
    kOfPeak,
    kBytes,
    kShapes,
    kColumnCount
  };

  explicit OpsModel(const ViewState& state);

  Grouping grouping() const { return grouping_; }
  void SetGrouping(Grouping grouping);
  // While no view is watching, a change of run or filter only empties the
  // model. The rows are rebuilt once a view watches again.
  void SetWatched(bool watched);

  Selection SelectionAt(const QModelIndex& index) const;
  // Returns the row of the selection, or of the selected node's op type. If
  // neither has a row, the index is invalid.
  QModelIndex SelectedIndex() const;

  QModelIndex index(int row, int column,
                    const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;
  void sort(int column, Qt::SortOrder order) override;

 private:
  struct Row {
    // For an op type, its costliest node. Null for a scope.
    const NodeProfile* node = nullptr;
    // Null unless the grouping is by scope.
    const ScopeTree::Item* item = nullptr;
    int count = 0;
    Cost cost;
    int parent = 0;
    int position = 0;
    std::vector<int> children;
  };

  const Row& RowAt(const QModelIndex& index) const {
    return rows_[index.isValid() ? index.internalId() : 0];
  }
  void Rebuild();
  void AddNodes();
  void AddOpTypes();
  void AddScopes();
  bool Precedes(const Row& a, const Row& b) const;
  QString CellText(const Row& row, int column) const;

  const ViewState& state_;
  // Keeps the rows' nodes alive.
  std::shared_ptr<const RunAnalysis> run_;
  Grouping grouping_ = Grouping::kByNode;
  int sort_column_ = kTime;
  Qt::SortOrder sort_order_ = Qt::DescendingOrder;
  bool watched_ = true;
  // The first row is the root.
  std::vector<Row> rows_;
  double largest_share_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPS_MODEL_H_
