#include "gui/views/graph/graph_view.h"

#include <QtWidgets/QComboBox>
#include <QtWidgets/QLabel>
#include <QtWidgets/QMenu>
#include <QtWidgets/QStackedWidget>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QVBoxLayout>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/ops/ops_table.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

QString DescribeExtent(const NodeGraph& graph, const GraphLayout& layout) {
  QString text = QString("%1 nodes, without constants").arg(graph.nodes.size());
  if (graph.cut_short) text += "; the rest of a larger graph was not stored";
  if (layout.left_out > 0)
    text +=
        QString("; %1 boxes did not fit. Select a dashed one to see beyond it")
            .arg(layout.left_out);
  return text + '.';
}

void UnfoldAround(const NodeGraph& graph, int item, std::set<int>& unfolded) {
  for (item = graph.scopes[item].parent; item > 0;
       item = graph.scopes[item].parent)
    unfolded.insert(item);
}

}  // namespace

GraphView::GraphView(ViewState& state)
    : state_(state),
      canvas_(new GraphCanvas(state, [this](int item) { Toggle(item); })),
      kinds_(Choice("graph_kind", "Which graph",
                    {"Original", "Optimised", "Partitioned", "Cost graph"})),
      extent_(MutedLabel()) {
  kinds_->setCurrentIndex(static_cast<int>(GraphKind::kOptimised));
  QComboBox* colors =
      Choice("coloring", "Colour", {"By time", "By device", "By memory"});
  QToolButton* fit = Button("fit", "Fit", "Zoom out to the whole graph (Home)");
  QToolButton* fold = Button("fold_all", "Fold all", "Fold every scope");
  QToolButton* as_table = Button(
      "as_table", "Table", "List each node's device and the reason for it");
  as_table->setCheckable(true);

  extent_->setWordWrap(true);
  extent_->setContentsMargins(10, 0, 10, 4);
  auto* drawing = new QWidget;
  auto* layout = new QVBoxLayout(drawing);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(extent_);
  layout->addWidget(canvas_, 1);
  auto* pages = new QStackedWidget;
  pages->addWidget(drawing);
  pages->addWidget(
      new OpsTable("placement", state, OpsModel::Grouping::kByDevice));
  FillPage(
      *this,
      ControlBar({kinds_, colors, fit, fold, nullptr, PinButton(), as_table}),
      pages);
  setFocusProxy(canvas_);

  connect(as_table, &QToolButton::toggled, this, [=, this](bool on) {
    pages->setCurrentIndex(on ? 1 : 0);
    for (QWidget* control : QList<QWidget*>{kinds_, colors, fit, fold})
      control->setEnabled(!on);
  });
  connect(colors, &QComboBox::currentIndexChanged, this, [this](int index) {
    canvas_->SetColoring(static_cast<GraphColoring>(index));
  });
  connect(fit, &QToolButton::clicked, canvas_, &GraphCanvas::FitAll);
  connect(fold, &QToolButton::clicked, this, [this] {
    unfolded_.clear();
    if (canvas_->graph()) LayOut(canvas_->graph(), -1);
  });
  connect(kinds_, &QComboBox::currentIndexChanged, this, &GraphView::Rebuild);
  connect(&state, &ViewState::RunChanged, this, &GraphView::Rebuild);
  connect(&state, &ViewState::SelectionChanged, this,
          &GraphView::FollowSelection);
}

QToolButton* GraphView::PinButton() {
  QToolButton* pin =
      Button("pin", "Pin to…",
             "Put the selected scope or node on a device in the next run");
  const auto target = [this] {
    return state_.selection().scope + state_.selection().node;
  };
  pin->setEnabled(false);
  connect(&state_, &ViewState::SelectionChanged, pin,
          [=] { pin->setEnabled(!target().isEmpty()); });
  connect(pin, &QToolButton::clicked, this, [=, this] {
    auto* menu = new QMenu(pin);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const QString& device :
         state_.pin_targets() + QStringList{QString()}) {
      menu->addAction(
          device.isEmpty() ? "Remove the pin" : device, this,
          [=, this] { Q_EMIT state_.PinRequested(target(), device); });
    }
    menu->popup(pin->mapToGlobal(pin->rect().bottomLeft()));
  });
  return pin;
}

void GraphView::showEvent(QShowEvent* /*event*/) {
  if (is_stale_) return Rebuild();
  FollowSelection();
}

void GraphView::Rebuild() {
  layout_job_.Cancel();
  canvas_->ShowMessage("Laying out the graph…");
  extent_->clear();
  is_stale_ = !isVisible();
  if (!is_stale_ && state_.run()) LayOut(nullptr, -1);
}

void GraphView::FollowSelection() {
  const int item = canvas_->SelectedItem();
  canvas_->RevealSelection();
  if (!isVisible() || item < 0) return;
  const GraphLayout::Box* box = canvas_->arrangement().Find(item);
  if (box != nullptr && (!box->cut || item == focus_)) return;
  focus_ = item;
  UnfoldAround(*canvas_->graph(), item, unfolded_);
  LayOut(canvas_->graph(), item);
}

void GraphView::Toggle(int item) {
  if (unfolded_.erase(item) == 0) unfolded_.insert(item);
  LayOut(canvas_->graph(), item);
}

void GraphView::LayOut(std::shared_ptr<const NodeGraph> graph, int anchor) {
  layout_job_.Start([this, graph = std::move(graph), anchor, run = state_.run(),
                     kind = static_cast<GraphKind>(kinds_->currentIndex()),
                     unfolded = unfolded_,
                     focus = focus_](const LatestJob::Context&) mutable {
    if (!graph) {
      graph = BuildGraph(run, kind);
      unfolded = FirstUnfolded(*graph);
      focus = -1;
    }
    return [=, this, layout = LayOutGraph(*graph, unfolded, focus)]() mutable {
      unfolded_ = unfolded;
      focus_ = focus;
      Deliver(graph, std::move(layout), anchor);
    };
  });
}

void GraphView::Deliver(std::shared_ptr<const NodeGraph> graph,
                        absl::StatusOr<GraphLayout> layout, int anchor) {
  if (!layout.ok())
    return canvas_->ShowMessage(ToQt(layout.status().message()));
  if (layout->boxes.empty()) {
    return canvas_->ShowMessage(
        graph->kind == GraphKind::kOriginal
            ? "This run does not have the graph as it was written. The "
              "optimised one shows what ran."
            : "No node ran in a traced step.");
  }
  const bool is_new = graph != canvas_->graph();
  extent_->setText(DescribeExtent(*graph, *layout));
  canvas_->ShowLayout(std::move(graph), *std::move(layout), anchor);
  if (is_new) FollowSelection();
}

}  // namespace stepscope::gui
