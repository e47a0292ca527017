#include "gui/views/details/details_view.h"

#include <QtCore/QUrl>
#include <QtGui/QContextMenuEvent>
#include <QtWidgets/QScrollBar>
#include <ranges>
#include <set>

#include "gui/models/text.h"
#include "gui/views/details/details_html.h"
#include "gui/views/details/model_details.h"
#include "gui/views/details/time_details.h"
#include "gui/views/widgets/node_menu.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

QString CostSection(const Cost& cost, const QStringList& more = {}) {
  if (cost.calls == 0) return {};
  QStringList lines = {ToQt(FormatMicros(cost.time_us) + ", " +
                            FormatShare(cost.share) + " of all node time")};
  if (cost.calls > 1) lines.append(QString("%1 calls").arg(cost.calls));
  if (cost.flops > 0)
    lines.append(QString::number(cost.gflops_per_second(), 'f', 2) +
                 " GFLOP/s");
  if (cost.bytes > 0) lines.append(BytesText(cost.bytes) + " read and written");
  if (cost.rated_us > 0)
    lines.append(ToQt(FormatShare(cost.share_of_peak())) +
                 " of the GPU's peak");
  return Section("Time in a step (median)", Lines(lines + more));
}

QStringList LimitLines(const NodeProfile& node) {
  QStringList lines;
  if (node.has_ideal_time)
    lines.append(ToQt(FormatMicros(node.cost.ideal_us)) +
                 " at the device's peak");
  if (node.slack_us >= 0)
    lines.append(node.slack_us == 0
                     ? "On the critical path"
                     : ToQt(FormatMicros(node.slack_us)) + " of slack");
  return lines;
}

QStringList MemoryLines(const NodeProfile& node) {
  QStringList lines;
  if (node.temporary_bytes > 0)
    lines.append(BytesText(node.temporary_bytes) + " temporary");
  if (node.persistent_bytes > 0)
    lines.append(BytesText(node.persistent_bytes) + " persistent");
  return lines;
}

QString InputsHtml(const RunAnalysis& run, int index) {
  QString html;
  for (const NodeInput input :
       run.activity.nodes[index].inputs | std::views::take(kMaxListedLines)) {
    const NodeProfile& source = run.nodes[input.node];
    html +=
        Link(source.name, source.ran() ? ToQt(FormatMicros(source.cost.time_us))
                                       : QString());
    if (input.port >= 0 && input.port < std::ssize(source.outputs))
      html += Muted(source.outputs[input.port].label);
  }
  return html;
}

QString RunNodeHtml(const RunAnalysis& run, int index) {
  const NodeProfile& node = run.nodes[index];
  QStringList fused;
  for (const QString& each : node.fused_nodes) fused.append(ShortName(each));
  return CostSection(node.cost, LimitLines(node)) +
         Section("Fused into",
                 node.host >= 0 ? Links(run, {node.host}) : QString()) +
         Section("Device", Lines({run.devices[node.device]}) +
                               Muted(node.placement_reason)) +
         Section("Memory", Lines(MemoryLines(node))) +
         Section("Outputs", Lines(node.OutputLabels())) +
         Section("Fused from", Lines(fused)) +
         Section("Notes", Lines(node.notes)) +
         Section("Inputs", InputsHtml(run, index)) +
         Section("Read by", Links(run, node.consumers));
}

QString AbsentNodeHtml(const RunAnalysis& run, const AbsentNode& node) {
  if (node.host >= 0) return Section("Fused into", Links(run, {node.host}));
  return Section("Did not run",
                 Lines({node.reason.isEmpty() ? "The step did not need it."
                                              : node.reason}));
}

QString NodeHtml(const ViewState& state) {
  const QString& name = state.selection().node;
  const RunAnalysis* run = state.run().get();
  const auto model = state.model();
  const proto::OutlineNode* declared = model ? model->Find(name) : nullptr;
  const int index = run != nullptr ? run->node_by_name.value(name, -1) : -1;
  QString op =
      declared != nullptr ? ToQt(declared->op()) : "Not a node of this graph";
  QString html = run != nullptr ? WatchedHtml(*run, name) : QString();
  if (state.selected_call() != nullptr)
    html += CallHtml(*run, *state.selected_call());
  if (index >= 0) {
    op = run->nodes[index].op;
    html += RunNodeHtml(*run, index);
  } else {
    if (run != nullptr && run->absent_nodes.contains(name)) {
      const AbsentNode absent = run->absent_nodes.value(name);
      if (!absent.op.isEmpty()) op = absent.op;
      html += AbsentNodeHtml(*run, absent);
    }
    if (declared != nullptr) html += ModelNodeHtml(*model, *declared);
  }
  return Title(ShortName(name), op) + html +
         DescriptionHtml(state.description().get()) +
         Section("Full name",
                 ShortName(name) == name ? QString() : Lines({name}));
}

QString ScopeTitle(const Selection& selection) {
  return Title(ShortScope(selection.scope), selection.members.isEmpty()
                                                ? "Name scope"
                                                : "Blocks with the same ops");
}

QString OpTypeHtml(const RunAnalysis& run, const OpTypeProfile& op_type) {
  return Title(op_type.op, "Op type") + CostSection(op_type.cost) +
         Section("Nodes, costliest first", Links(run, op_type.nodes));
}

QString ScopeHtml(const ViewState& state) {
  const RunAnalysis& run = *state.run();
  Cost cost;
  std::vector<int> nodes;
  std::set<QString> devices;
  for (const int node : run.nodes_by_cost) {
    if (!state.IsSelected(node)) continue;
    cost += run.nodes[node].cost;
    nodes.push_back(node);
    devices.insert(run.devices[run.nodes[node].device]);
  }
  return ScopeTitle(state.selection()) + CostSection(cost) +
         Section("Devices", Lines({devices.begin(), devices.end()})) +
         Section("Nodes, costliest first", Links(run, nodes));
}

QString SelectionHtml(const ViewState& state) {
  const Selection& selection = state.selection();
  const QString hint = Muted(
      "Select a node in any view to see its time, its device and what was "
      "fused into it.");
  if (!selection.node.isEmpty()) return NodeHtml(state);
  if (!state.run()) {
    if (!selection.scope.isEmpty())
      return ScopeTitle(selection) +
             Muted("Double-click it to see what is inside.");
    return state.model() ? ModelHtml(*state.model()) : hint;
  }
  const RunAnalysis& run = *state.run();
  if (const auto* op_type = run.FindOpType(selection.op_type))
    return OpTypeHtml(run, *op_type);
  if (!selection.scope.isEmpty()) return ScopeHtml(state);
  if (selection.is_range()) return RangeHtml(state);
  const auto costliest = run.nodes_by_cost | std::views::take(5);
  return hint + Section("Costliest nodes",
                        Links(run, {costliest.begin(), costliest.end()}));
}

}  // namespace

DetailsView::DetailsView(ViewState& state) : state_(state) {
  setObjectName("details");
  setAccessibleName("Details");
  setFrameShape(QFrame::NoFrame);
  setOpenLinks(false);
  document()->setDocumentMargin(10);
  FollowTheme(this, [this] {
    document()->setDefaultStyleSheet(
        QString(".title { font-size: large; font-weight: bold; }"
                ".heading { font-weight: bold; margin-top: 12px; }"
                ".line { margin-top: 2px; } .muted { color: %1; }"
                "a { text-decoration: none; }")
            .arg(Theme().muted.name()));
    ShowSelection();
  });
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
    state_.Select({.node = NodeOfLink(link)});
  });
  for (const auto signal : {&ViewState::RunChanged, &ViewState::ModelChanged,
                            &ViewState::SelectionChanged})
    connect(&state, signal, this, &DetailsView::ShowSelection);
  connect(&state, &ViewState::DescriptionChanged, this, [this] {
    const int position = verticalScrollBar()->value();
    ShowSelection();
    verticalScrollBar()->setValue(position);
  });
}

void DetailsView::ShowSelection() { setHtml(SelectionHtml(state_)); }

void DetailsView::contextMenuEvent(QContextMenuEvent* event) {
  const QString link = anchorAt(event->pos());
  if (!link.isEmpty()) state_.Select({.node = NodeOfLink(link)});
  if (textCursor().hasSelection() ||
      !ShowNodeMenu(state_, event->globalPos(), this))
    QTextBrowser::contextMenuEvent(event);
}

}  // namespace stepscope::gui
