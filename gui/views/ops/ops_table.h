// A table of nodes or of sums over nodes, which follows and sets the selection.

#ifndef STEPSCOPE_GUI_VIEWS_OPS_OPS_TABLE_H_
#define STEPSCOPE_GUI_VIEWS_OPS_OPS_TABLE_H_

#include "gui/models/ops_model.h"
#include "gui/views/widgets/data_table.h"

namespace stepscope::gui {

class OpsTable : public DataTable {
 public:
  OpsTable(const char* name, ViewState& state, OpsModel::Grouping grouping);

  void SetGrouping(OpsModel::Grouping grouping);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  OpsModel& rows() const { return *static_cast<OpsModel*>(model()); }
  void ChooseColumns();
  void FitToWidth();
  void MarkSelection();

  ViewState& state_;
  bool marking_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OPS_OPS_TABLE_H_
