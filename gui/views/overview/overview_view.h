// A run at a glance: its step times, where the time went, and what became of
// each setting.

#ifndef STEPSCOPE_GUI_VIEWS_OVERVIEW_OVERVIEW_VIEW_H_
#define STEPSCOPE_GUI_VIEWS_OVERVIEW_OVERVIEW_VIEW_H_

#include <QtWidgets/QScrollArea>

#include "gui/models/view_state.h"

class QBoxLayout;
class QLabel;

namespace stepscope::gui {

class BarChart;

class OverviewView : public QScrollArea {
 public:
  explicit OverviewView(ViewState& state);

 private:
  struct Tile {
    void Show(const QString& figure_text, const QString& remark_text) const;

    QLabel* figure = nullptr;
    QLabel* remark = nullptr;
  };

  static Tile AddTile(QBoxLayout& row, const QString& caption,
                      const QString& tip);
  void ShowRun();
  void ShowStep();

  ViewState& state_;
  Tile median_;
  Tile first_;
  Tile path_;
  Tile memory_;
  BarChart* op_types_;
  BarChart* devices_;
  BarChart* threads_;
  QLabel* notes_;
  QLabel* breakdown_basis_;
  QLabel* steps_heading_;
  QLabel* settings_;
  QLabel* facts_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_OVERVIEW_OVERVIEW_VIEW_H_
