// The table of each node's device and the reason for it, and of the tensors
// that cross between devices.

#ifndef STEPSCOPE_GUI_VIEWS_GRAPH_PLACEMENT_TABLE_H_
#define STEPSCOPE_GUI_VIEWS_GRAPH_PLACEMENT_TABLE_H_

#include "gui/models/placement_model.h"
#include "gui/views/widgets/data_table.h"

namespace stepscope::gui {

class PlacementTable : public DataTable {
 public:
  explicit PlacementTable(ViewState& state);

 protected:
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  PlacementModel& rows() const {
    return static_cast<PlacementModel&>(*model());
  }
  void Rebuild();
  void MarkSelection();

  ViewState& state_;
  bool marking_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_GRAPH_PLACEMENT_TABLE_H_
