// The tensors that one allocator held at one moment, largest first.

#ifndef STEPSCOPE_GUI_MODELS_LIVE_TENSORS_MODEL_H_
#define STEPSCOPE_GUI_MODELS_LIVE_TENSORS_MODEL_H_

#include <QtCore/QAbstractTableModel>
#include <vector>

#include "gui/models/view_state.h"

namespace stepscope::gui {

class LiveTensorsModel : public QAbstractTableModel {
 public:
  enum Column { kTensor, kOp, kShape, kBytes, kShare, kLifetime, kColumnCount };

  explicit LiveTensorsModel(const ViewState& state) : state_(state) {}

  // `use` must belong to the current step, or be null. Only the tensors that
  // pass the filter are listed.
  void Show(const AllocatorUse* use, int64_t time_ns);

  // Returns an index into RunAnalysis::nodes.
  int NodeAt(int row) const { return blocks_[row].node; }
  // Returns the row of the node's largest tensor, or -1.
  int RowOf(int node) const;

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;

 private:
  QString CellText(const MemoryBlock& block, int column) const;

  const ViewState& state_;
  std::shared_ptr<const RunAnalysis> run_;
  std::vector<MemoryBlock> blocks_;
  // The total includes the tensors that the filter leaves out.
  double total_bytes_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_LIVE_TENSORS_MODEL_H_
