#include "gui/views/ops/ops_view.h"

#include <QtWidgets/QComboBox>
#include <QtWidgets/QLabel>
#include <QtWidgets/QStackedWidget>

#include "gui/views/ops/icicle_chart.h"
#include "gui/views/ops/ops_table.h"
#include "gui/views/ops/roofline_chart.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

OpsView::OpsView(ViewState& state) {
  auto* table = new OpsTable("ops", state, OpsModel::Grouping::kByNode);
  QComboBox* grouping =
      Choice("grouping", "Rows", {"By node", "By op type", "By name scope"});
  connect(grouping, &QComboBox::currentIndexChanged, table, [table](int index) {
    table->SetGrouping(static_cast<OpsModel::Grouping>(index));
  });

  auto* charts = new QStackedWidget;
  charts->addWidget(new IcicleChart(state));
  charts->addWidget(new RooflineChart(state));
  QComboBox* chart = Choice("chart", "Chart", {"Scope chart", "Roofline"});
  connect(chart, &QComboBox::currentIndexChanged, charts,
          &QStackedWidget::setCurrentIndex);

  FillPage(*this,
           ControlBar({grouping, chart, nullptr,
                       MutedLabel("Medians over the traced steps")}),
           Stacked("ops_split", table, charts, 55));
}

}  // namespace stepscope::gui
