#include "gui/views/graph/graph_scene.h"

#include "gui/models/text.h"

namespace stepscope::gui {

double GraphScene::Amount(int item) const {
  const NodeGraph::Totals& totals = graph.totals[item];
  if (coloring == GraphColoring::kByMemory) return totals.output_bytes;
  return coloring == GraphColoring::kByChange ? totals.change_us
                                              : totals.time_us;
}

QString GraphScene::AmountText(double amount) const {
  if (coloring == GraphColoring::kByMemory) return BytesText(amount);
  return ToQt(coloring == GraphColoring::kByChange ? FormatMicrosChange(amount)
                                                   : FormatMicros(amount));
}

QString GraphScene::Figure(int item) const {
  const int unsupported = graph.totals[item].unsupported_nodes;
  if (unsupported > 0 && !graph.totals[item].ran)
    return graph.scopes[item].is_scope()
               ? QString("%1 unsupported").arg(unsupported)
               : "unsupported";
  return graph.totals[item].ran || Amount(item) != 0 ? AmountText(Amount(item))
                                                     : QString();
}

QString GraphScene::Kind(int item) const {
  const ScopeTree::Item& found = graph.scopes[item];
  if (!found.is_scope()) return graph.nodes[found.node].op;
  const int nodes = graph.totals[item].nodes;
  return found.repeats > 0 ? QString("%1 × %2")
                                 .arg(found.repeats)
                                 .arg(Counted(nodes / found.repeats, "node"))
                           : Counted(nodes, "node");
}

bool GraphScene::IsSelected(int item) const {
  const ScopeTree::Item& found = graph.scopes[item];
  return item == selected_item ||
         (!found.is_scope() &&
          graph.nodes[found.node].op == state.selection().op_type);
}

QStringList CostLines(const NodeGraph::Totals& totals) {
  QStringList time;
  if (totals.has_ideal_time)
    time.append("ideal " + ToQt(FormatMicros(totals.ideal_us)));
  if (totals.is_critical) {
    time.append("critical");
  } else if (totals.slack_us >= 0) {
    time.append("slack " + ToQt(FormatMicros(totals.slack_us)));
  }
  QStringList memory;
  if (totals.temporary_bytes > 0)
    memory.append("temp. " + BytesText(totals.temporary_bytes));
  if (totals.persistent_bytes > 0)
    memory.append("kept " + BytesText(totals.persistent_bytes));
  QStringList lines = {time.join("  ·  "), memory.join("  ·  ")};
  lines.removeAll(QString());
  return lines;
}

}  // namespace stepscope::gui
