#include "gui/views/details/details_view.h"

#include <QtCore/QUrl>
#include <ranges>
#include <set>

#include "gui/models/range_totals.h"
#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

QString Muted(const QString& text) {
  return "<div class='muted'>" + ToHtml(text) + "</div>";
}

QString Title(const QString& title, const QString& subtitle) {
  return "<div class='title'>" + ToHtml(title) + "</div>" + Muted(subtitle);
}

QString Section(const QString& heading, const QString& html) {
  if (html.isEmpty()) return {};
  return "<div class='heading'>" + heading + "</div>" + html;
}

QString Lines(const QStringList& lines) {
  QString html;
  for (const QString& line : Abridged(lines)) {
    html += "<div class='line'>" + ToHtml(line) + "</div>";
  }
  return html;
}

QString Remarked(const QString& html, const QString& remark) {
  return "<div class='line'>" + html + " <span class='muted'>" +
         ToHtml(remark).replace(' ', "&nbsp;") + "</span></div>";
}

// A link's address is the node's index, so no name is ever part of a URL.
QString Link(const RunAnalysis& run, int node, const QString& remark) {
  return Remarked("<a href='" + QString::number(node) + "'>" +
                      ToHtml(ShortName(run.nodes[node].name)) + "</a>",
                  remark);
}

QString Links(const RunAnalysis& run, const std::vector<int>& nodes) {
  QString html;
  for (const int node : nodes | std::views::take(kMaxListedLines)) {
    const NodeProfile& profile = run.nodes[node];
    html += Link(
        run, node,
        profile.ran() ? ToQt(FormatMicros(profile.cost.time_us)) : QString());
  }
  if (nodes.size() > kMaxListedLines)
    html += Muted(QString("and %1 more").arg(nodes.size() - kMaxListedLines));
  return html;
}

QString CostSection(const Cost& cost) {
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
  return Section("Time", Lines(lines));
}

QString NodeHtml(const RunAnalysis& run, const NodeProfile& node) {
  const QString name = ShortName(node.name);
  QStringList fused;
  for (const QString& each : node.fused_nodes) fused.append(ShortName(each));
  return Title(name, node.op) + CostSection(node.cost) +
         Section("Fused into",
                 node.host >= 0 ? Links(run, {node.host}) : QString()) +
         Section("Device", Lines({run.devices[node.device]}) +
                               Muted(node.placement_reason)) +
         Section("Outputs", Lines(node.OutputLabels())) +
         Section("Fused from", Lines(fused)) +
         Section("Notes", Lines(node.notes)) +
         Section("Inputs", Links(run, node.inputs)) +
         Section("Read by", Links(run, node.consumers)) +
         Section("Full name",
                 name == node.name ? QString() : Lines({node.name}));
}

QString AbsentNodeHtml(const RunAnalysis& run, const QString& name) {
  if (!run.absent_nodes.contains(name))
    return Title(name, "Not a node of the selected run");
  const AbsentNode node = run.absent_nodes.value(name);
  if (node.host >= 0)
    return Title(name, node.op) +
           Section("Fused into", Links(run, {node.host}));
  return Title(name, node.op) +
         Section("Did not run",
                 Lines({node.reason.isEmpty() ? "The step did not need it."
                                              : node.reason}));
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
  return Title(state.selection().scope, "Name scope") + CostSection(cost) +
         Section("Devices", Lines({devices.begin(), devices.end()})) +
         Section("Nodes, costliest first", Links(run, nodes));
}

QString RangeHtml(const ViewState& state) {
  constexpr int kListed = 10;
  const RunAnalysis& run = *state.run();
  const Selection& range = state.selection();
  const RangeTotals totals =
      SumRange(run, state.step().timeline, range.begin_ns, range.end_ns);
  QString op_types;
  for (const auto& [index, time_ns] :
       totals.op_types | std::views::take(kListed))
    op_types +=
        Remarked(ToHtml(run.op_types[index].op), ToQt(FormatNanos(time_ns)));
  QString nodes;
  for (const auto& [index, time_ns] : totals.nodes | std::views::take(kListed))
    nodes += Link(run, index, ToQt(FormatNanos(time_ns)));
  const auto length = static_cast<double>(range.end_ns - range.begin_ns);
  return Title(ToQt(FormatNanos(length)),
               ToQt("From " + FormatNanos(range.begin_ns) + " to " +
                    FormatNanos(range.end_ns))) +
         Section("Totals",
                 Lines({QString("%1 calls").arg(totals.calls),
                        ToQt(FormatNanos(totals.busy_ns)) + " of node time",
                        QString::number(totals.busy_ns / length, 'f', 2) +
                            " threads busy on average"})) +
         Section("By op type", op_types) + Section("By node", nodes);
}

QString SelectionHtml(const ViewState& state) {
  const Selection& selection = state.selection();
  const QString hint = Muted(
      "Select a node in any view to see its time, its device and what was "
      "fused into it.");
  if (!state.run())
    return selection.node.isEmpty()
               ? hint
               : Title(selection.node, "No run to show it in");
  const RunAnalysis& run = *state.run();
  if (const NodeProfile* node = run.FindNode(selection.node))
    return NodeHtml(run, *node);
  if (!selection.node.isEmpty()) return AbsentNodeHtml(run, selection.node);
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
    state_.Select({.node = state_.run()->nodes[link.path().toInt()].name});
  });
  connect(&state, &ViewState::RunChanged, this, &DetailsView::ShowSelection);
  connect(&state, &ViewState::SelectionChanged, this,
          &DetailsView::ShowSelection);
}

void DetailsView::ShowSelection() { setHtml(SelectionHtml(state_)); }

}  // namespace stepscope::gui
