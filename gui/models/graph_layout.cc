#include "gui/models/graph_layout.h"

#include <graphviz/gvc.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace stepscope::gui {
namespace {

// dot puts a hidden node wherever an edge crosses a rank, and its time grows
// with the square of their number.
constexpr int64_t kMaxEdgeSegments = 3000;

constexpr double kPointsPerInch = 72;

// Nearest first, whatever the direction of the edges.
std::vector<int> Neighbourhood(const RunAnalysis& run, int focus) {
  std::vector<int> found = {focus};
  std::vector<bool> seen(run.nodes.size());
  seen[focus] = true;
  for (size_t i = 0; i < found.size(); ++i) {
    const NodeProfile& node = run.nodes[found[i]];
    for (const std::vector<int>* side : {&node.inputs, &node.consumers}) {
      for (const int next : *side) {
        if (found.size() == kMaxGraphNodes) return found;
        if (seen[next] || !IsDrawnInGraph(run.nodes[next])) continue;
        seen[next] = true;
        found.push_back(next);
      }
    }
  }
  return found;
}

// With each node on the earliest rank that it can have. dot ranks for the
// shortest edges, so it does no worse.
int64_t CountEdgeSegments(const RunAnalysis& run,
                          const std::vector<int>& nodes) {
  std::map<int, int> ranks;
  for (const int node : nodes) ranks[node] = 0;
  int64_t segments = 0;
  for (auto& [node, rank] : ranks) {
    int64_t edges = 0;
    for (const int input : run.nodes[node].inputs) {
      const auto source = ranks.find(input);
      if (source == ranks.end()) continue;
      rank = std::max(rank, source->second + 1);
      segments -= source->second;
      ++edges;
    }
    segments += edges * rank;
  }
  return segments;
}

// Also sets the layout's `total_nodes` and `focus`.
std::vector<int> ChooseNodes(const RunAnalysis& run, int focus,
                             GraphLayout& layout) {
  std::vector<int> nodes;
  for (int i = 0; i < run.nodes.size(); ++i) {
    if (IsDrawnInGraph(run.nodes[i])) nodes.push_back(i);
  }
  layout.total_nodes = static_cast<int>(nodes.size());
  if (nodes.size() <= kMaxGraphNodes &&
      CountEdgeSegments(run, nodes) <= kMaxEdgeSegments) {
    return nodes;
  }
  if (focus < 0 || !IsDrawnInGraph(run.nodes[focus])) {
    focus = run.nodes_by_cost.empty() ? nodes[0] : run.nodes_by_cost[0];
  }
  layout.focus = focus;
  nodes = Neighbourhood(run, focus);
  while (CountEdgeSegments(run, nodes) > kMaxEdgeSegments) {
    nodes.resize(nodes.size() * 3 / 4);
  }
  std::ranges::sort(nodes);
  return nodes;
}

void SetDefault(Agraph_t* graph, int kind, std::string name,
                const std::string& value) {
  agattr_text(graph, kind, name.data(), value.c_str());
}

void SetStyle(Agraph_t* graph) {
  SetDefault(graph, AGRAPH, "ranksep", "0.36");
  SetDefault(graph, AGRAPH, "nodesep", "0.25");
  // Bounds on the iterations that straighten edges and remove crossings.
  SetDefault(graph, AGRAPH, "nslimit", "4");
  SetDefault(graph, AGRAPH, "mclimit", "0.5");
  SetDefault(graph, AGNODE, "label", "");
  SetDefault(graph, AGNODE, "shape", "box");
  SetDefault(graph, AGNODE, "fixedsize", "true");
  // Graphviz reads numbers in the C library's locale, so write them in it too.
  SetDefault(graph, AGNODE, "width",
             std::to_string(kGraphNodeSize.width() / kPointsPerInch));
  SetDefault(graph, AGNODE, "height",
             std::to_string(kGraphNodeSize.height() / kPointsPerInch));
  SetDefault(graph, AGEDGE, "arrowsize", "0.7");
}

// Graphviz's y axis points up.
QPointF Flipped(pointf point) { return {point.x, -point.y}; }

void ReadCurve(Agedge_t* source, GraphLayout::Edge& edge) {
  const splines* route = ED_spl(source);
  if (route == nullptr || route->size == 0 || route->list->size == 0) return;
  const bezier& curve = *route->list;
  for (size_t i = 0; i < curve.size; ++i) {
    edge.curve.push_back(Flipped(curve.list[i]));
  }
  edge.tip = curve.eflag != 0 ? Flipped(curve.ep) : edge.curve.back();
}

}  // namespace

absl::StatusOr<GraphLayout> LayOutGraph(const RunAnalysis& run, int focus) {
  GraphLayout layout;
  const std::vector<int> nodes = ChooseNodes(run, focus, layout);
  if (nodes.empty()) return layout;

  // Graphviz keeps its state in globals.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static GVC_t* const context = gvContext();

  std::string graph_name = "run";
  const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph(
      agopen(graph_name.data(), Agdirected, nullptr), agclose);
  SetStyle(graph.get());
  std::map<int, Agnode_t*> shown;
  for (const int node : nodes) {
    shown[node] = agnode(graph.get(), std::to_string(node).data(), 1);
  }
  std::vector<std::pair<Agedge_t*, GraphLayout::Edge>> edges;
  for (const auto& [node, head] : shown) {
    for (const int input : run.nodes[node].inputs) {
      const auto tail = shown.find(input);
      if (tail == shown.end()) continue;
      edges.emplace_back(agedge(graph.get(), tail->second, head, nullptr, 1),
                         GraphLayout::Edge{.from = input, .to = node});
    }
  }
  if (gvLayout(context, graph.get(), "dot") != 0) {
    return absl::InternalError("Graphviz could not lay out this graph");
  }

  const auto left_out = [&](int node) {
    return IsDrawnInGraph(run.nodes[node]) && !shown.contains(node);
  };
  for (const auto& [node, placed] : shown) {
    QRectF rect({}, kGraphNodeSize);
    rect.moveCenter(Flipped(ND_coord(placed)));
    const bool cut = std::ranges::any_of(run.nodes[node].inputs, left_out) ||
                     std::ranges::any_of(run.nodes[node].consumers, left_out);
    layout.boxes.push_back({.node = node, .rect = rect, .cut = cut});
  }
  for (auto& [source, edge] : edges) {
    ReadCurve(source, edge);
    if (!edge.curve.empty()) layout.edges.push_back(std::move(edge));
  }
  const boxf bounds = GD_bb(graph.get());
  layout.bounds = QRectF(Flipped(bounds.LL), Flipped(bounds.UR)).normalized();
  gvFreeLayout(context, graph.get());
  return layout;
}

}  // namespace stepscope::gui
