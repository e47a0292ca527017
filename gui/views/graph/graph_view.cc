#include "gui/views/graph/graph_view.h"

#include <QtWidgets/QComboBox>
#include <QtWidgets/QLabel>
#include <QtWidgets/QMenu>
#include <QtWidgets/QStackedWidget>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QVBoxLayout>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/graph/placement_table.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/node_menu.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

QString DescribeExtent(const NodeGraph& graph, const GraphLayout& layout) {
  QString text = Counted(std::ssize(graph.nodes), "node") + ", without weights";
  if (graph.outside_signature > 0)
    text += QString(" and the %1 that this signature does not need")
                .arg(graph.outside_signature);
  if (graph.cut_short) text += "; the rest of a larger graph is left out";
  if (layout.left_out > 0)
    text +=
        QString("; %1 boxes did not fit. Select a dashed one to see beyond it")
            .arg(layout.left_out);
  if (graph.kind == GraphKind::kCost)
    text +=
        ". A box grows with its time, and its bar is the share of that time "
        "that is ideal";
  return text + '.';
}

QString DescribeChanges(const NodeGraph& graph, const RunAnalysis* baseline) {
  if (baseline == nullptr)
    return " Choose a run to compare with, in the history.";
  QString text =
      QString(" The changes are since run %1.").arg(baseline->run_id);
  if (graph.vanished_us > 0)
    text += " Nodes that took " + ToQt(FormatMicros(graph.vanished_us)) +
            " there are gone.";
  return text;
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
      colors_(Choice("coloring", "Colour",
                     {"By time", "By device", "By memory", "By change"})),
      repeats_(Button("repeats", "Repeats",
                      "Fold blocks that are alike into one box")),
      as_table_(Button("as_table", "Placement",
                       "List each node's device and the reason, and what "
                       "crosses between devices")),
      extent_(MutedLabel()) {
  kinds_->setCurrentIndex(static_cast<int>(GraphKind::kOptimised));
  QToolButton* fit = Button("fit", "Fit", "Zoom out to the whole graph (Home)");
  QToolButton* fold = Button("fold_all", "Fold all", "Fold every scope");
  repeats_->setCheckable(true);
  repeats_->setChecked(true);
  as_table_->setCheckable(true);

  extent_->setObjectName("extent");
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
  pages->addWidget(new PlacementTable(state));
  FillPage(*this,
           ControlBar({kinds_, colors_, fit, fold, repeats_, nullptr,
                       PinButton(), as_table_}),
           pages);
  setFocusProxy(canvas_);

  connect(as_table_, &QToolButton::toggled, this, [=, this](bool on) {
    pages->setCurrentIndex(on ? 1 : 0);
    for (QWidget* control : {fit, fold, repeats_}) control->setEnabled(!on);
    EnableControls();
  });
  connect(colors_, &QComboBox::currentIndexChanged, this, [this](int index) {
    const bool was_by_change = std::exchange(shows_changes_, by_change());
    canvas_->SetColoring(static_cast<GraphColoring>(index));
    if (was_by_change != shows_changes_) Rebuild();
  });
  connect(repeats_, &QToolButton::toggled, this, &GraphView::Rebuild);
  connect(&state, &ViewState::BaselineChanged, this, [this] {
    if (by_change()) Rebuild();
  });
  connect(&state, &ViewState::ModelChanged, this, &GraphView::Rebuild);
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
  pin->setEnabled(false);
  for (const auto signal : {&ViewState::SelectionChanged,
                            &ViewState::RunChanged, &ViewState::ModelChanged})
    connect(&state_, signal, pin,
            [this, pin] { pin->setEnabled(CanPin(state_)); });
  connect(pin, &QToolButton::clicked, this, [this, pin] {
    auto* menu = new QMenu(pin);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    AddPinEntries(state_, *menu);
    menu->popup(pin->mapToGlobal(pin->rect().bottomLeft()));
  });
  return pin;
}

void GraphView::showEvent(QShowEvent* /*event*/) {
  if (is_stale_) return Rebuild();
  FollowSelection();
}

GraphKind GraphView::kind() const {
  return state_.run() ? static_cast<GraphKind>(kinds_->currentIndex())
                      : GraphKind::kOriginal;
}

bool GraphView::by_change() const {
  return colors_->currentIndex() == static_cast<int>(GraphColoring::kByChange);
}

void GraphView::EnableControls() {
  if (!state_.run()) as_table_->setChecked(false);
  for (QWidget* control : QList<QWidget*>{kinds_, colors_, as_table_})
    control->setVisible(state_.run() != nullptr);
  for (QWidget* control : {kinds_, colors_})
    control->setEnabled(!as_table_->isChecked());
}

void GraphView::Rebuild() {
  EnableControls();
  layout_job_.Cancel();
  canvas_->ShowMessage("Laying out the graph…");
  extent_->clear();
  is_stale_ = !isVisible();
  if (!is_stale_ && (state_.run() || state_.model())) LayOut(nullptr, -1);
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
                     kind = kind(),
                     options = GraphOptions{state_.model(),
                                            by_change() && state_.run()
                                                ? state_.baseline()
                                                : nullptr,
                                            repeats_->isChecked()},
                     unfolded = unfolded_,
                     focus = focus_](const LatestJob::Context&) mutable {
    if (!graph) {
      graph = BuildGraph(run, kind, options);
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
        !state_.run() ? "The graph has nothing but weights."
        : graph->kind == GraphKind::kOriginal
            ? "This run does not have the graph as it was written. The "
              "optimised one shows what ran."
            : "No node ran in a traced step.");
  }
  const bool is_new = graph != canvas_->graph();
  extent_->setText(
      DescribeExtent(*graph, *layout) +
      (!state_.run() ? " Press Run (Ctrl+R) to see where the time goes."
       : by_change() ? DescribeChanges(*graph, state_.baseline().get())
                     : QString()));
  canvas_->ShowLayout(std::move(graph), *std::move(layout), anchor);
  if (is_new) FollowSelection();
}

}  // namespace stepscope::gui
