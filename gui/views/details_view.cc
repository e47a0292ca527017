#include "gui/views/details_view.h"

#include <QtCore/QUrl>
#include <algorithm>

#include "gui/models/text.h"
#include "gui/views/theme.h"
#include "runtime/profile/units.h"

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

// A link's address is the node's index, so no name is ever part of a URL.
QString Links(const RunAnalysis& run, const std::vector<int>& nodes) {
  QString html;
  for (int i = 0; i < std::min<int>(nodes.size(), kMaxListedLines); ++i) {
    html += "<div class='line'><a href='" + QString::number(nodes[i]) + "'>" +
            ToHtml(run.nodes[nodes[i]].name) + "</a></div>";
  }
  if (nodes.size() > kMaxListedLines) {
    html += Muted(QString("and %1 more").arg(nodes.size() - kMaxListedLines));
  }
  return html;
}

QStringList CostLines(const Cost& cost) {
  QStringList lines = {ToQt(FormatMicros(cost.time_us) + ", " +
                            FormatShare(cost.share) + " of all node time")};
  if (cost.gflops_per_second > 0) {
    lines.append(QString::number(cost.gflops_per_second, 'f', 2) + " GFLOP/s");
  }
  return lines;
}

QString NodeHtml(const RunAnalysis& run, const NodeProfile& node) {
  QStringList cost = node.ran() ? CostLines(node.cost) : QStringList();
  if (node.bytes_accessed > 0) {
    cost.append(ToQt(FormatBytes(node.bytes_accessed)) + " read and written");
  }
  return Title(node.name, node.op) + Section("Time", Lines(cost)) +
         Section("Device", Lines({run.devices[node.device]}) +
                               Muted(node.placement_reason)) +
         Section("Outputs", Lines(node.outputs)) +
         Section("Fused from", Lines(node.fused_nodes)) +
         Section("Notes", Lines(node.notes)) +
         Section("Inputs", Links(run, node.inputs)) +
         Section("Read by", Links(run, node.consumers));
}

QString OpTypeHtml(const RunAnalysis& run, const OpTypeProfile& op_type) {
  return Title(op_type.op, "Op type") +
         Section("Time", Lines(CostLines(op_type.cost))) +
         Section("Nodes, costliest first", Links(run, op_type.nodes));
}

QString SelectionHtml(const ViewState& state) {
  const RunAnalysis* run = state.run().get();
  if (run != nullptr) {
    if (const NodeProfile* node = state.selected_node()) {
      return NodeHtml(*run, *node);
    }
    if (const auto* op_type = run->FindOpType(state.selection().op_type)) {
      return OpTypeHtml(*run, *op_type);
    }
  }
  QString html = Muted(
      "Select a node in the timeline, the op table or the graph to see its "
      "time, its device and what was fused into it.");
  if (run == nullptr) return html;
  const auto& nodes = run->nodes_by_cost;
  return html +
         Section("Costliest nodes",
                 Links(*run, {nodes.begin(),
                              nodes.begin() + std::min<int>(nodes.size(), 5)}));
}

}  // namespace

DetailsView::DetailsView(ViewState& state) : state_(state) {
  setObjectName("details");
  setAccessibleName("Details");
  setFrameShape(QFrame::NoFrame);
  setOpenLinks(false);
  document()->setDocumentMargin(10);
  document()->setDefaultStyleSheet(
      QString(".title { font-size: large; font-weight: bold; }"
              ".heading { font-weight: bold; margin-top: 12px; }"
              ".line { margin-top: 2px; } .muted { color: %1; }"
              "a { text-decoration: none; }")
          .arg(kMutedColor.name()));
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
    state_.Select({.node = state_.run()->nodes[link.path().toInt()].name});
  });
  connect(&state, &ViewState::RunChanged, this, &DetailsView::ShowSelection);
  connect(&state, &ViewState::SelectionChanged, this,
          &DetailsView::ShowSelection);
  ShowSelection();
}

void DetailsView::ShowSelection() { setHtml(SelectionHtml(state_)); }

}  // namespace stepscope::gui
