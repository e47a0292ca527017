#include "gui/views/graph_view.h"

#include <QtWidgets/QLabel>
#include <QtWidgets/QRadioButton>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QVBoxLayout>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/theme.h"

namespace stepscope::gui {
namespace {

QString DescribeExtent(const GraphLayout& layout) {
  if (layout.focus < 0) {
    return QString("%1 nodes; constants are hidden").arg(layout.total_nodes);
  }
  return QString(
             "%1 of %2 nodes (the limit is %3). Select a dashed node to see "
             "beyond it.")
      .arg(layout.boxes.size())
      .arg(layout.total_nodes)
      .arg(kMaxGraphNodes);
}

}  // namespace

GraphView::GraphView(ViewState& state)
    : state_(state), canvas_(new GraphCanvas(state)), extent_(MutedLabel()) {
  canvas_->setObjectName("graph");
  extent_->setWordWrap(true);
  extent_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  auto* by_cost = new QRadioButton("By cost");
  by_cost->setChecked(true);
  auto* by_device = new QRadioButton("By device");
  by_device->setObjectName("by_device");
  auto* fit = new QToolButton;
  fit->setText("Fit");
  fit->setToolTip("Zoom out to the whole graph");

  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(10, 4, 10, 4);
  bar->setSpacing(12);
  bar->addWidget(by_cost);
  bar->addWidget(by_device);
  bar->addWidget(extent_, 1);
  bar->addWidget(fit);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(canvas_, 1);

  connect(by_device, &QRadioButton::toggled, this, [this](bool on) {
    canvas_->SetColoring(on ? GraphCanvas::Coloring::kByDevice
                            : GraphCanvas::Coloring::kByCost);
  });
  connect(fit, &QToolButton::clicked, canvas_, &GraphCanvas::FitAll);
  connect(&state, &ViewState::SelectionChanged, this,
          &GraphView::LayOutIfNeeded);
  connect(&state, &ViewState::RunChanged, this, [this] {
    run_changed_ = true;
    layout_job_.Cancel();
    canvas_->ShowMessage("Laying out the graph…");
    extent_->clear();
    LayOutIfNeeded();
  });
}

void GraphView::showEvent(QShowEvent* /*event*/) { LayOutIfNeeded(); }

bool GraphView::NeedsNewFocus() const {
  const NodeProfile* node = state_.selected_node();
  const int focus = canvas_->graph().focus;
  if (focus < 0 || node == nullptr || node == &state_.run()->nodes[focus] ||
      !IsDrawnInGraph(*node)) {
    return false;
  }
  const GraphLayout::Box* box = canvas_->FindBox(node->name);
  return box == nullptr || box->cut;
}

void GraphView::LayOutIfNeeded() {
  if (!isVisible() || !state_.run()) return;
  // A layout in progress was for an earlier selection.
  layout_job_.Cancel();
  if (!run_changed_ && !NeedsNewFocus()) return;
  const int focus =
      state_.run()->node_by_name.value(state_.selection().node, -1);
  layout_job_.Start(
      [this, run = state_.run(), focus](const LatestJob::Context&) {
        return [this, run, layout = LayOutGraph(*run, focus)]() mutable {
          run_changed_ = false;
          if (!layout.ok())
            return canvas_->ShowMessage(ToQt(layout.status().message()));
          extent_->setText(DescribeExtent(*layout));
          canvas_->ShowLayout(run, *std::move(layout));
        };
      });
}

}  // namespace stepscope::gui
