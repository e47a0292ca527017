#include "gui/models/dot_layout.h"

#include <graphviz/gvc.h>

#include <memory>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"

namespace stepscope::gui {
namespace {

constexpr double kPointsPerInch = 72;

Agsym_t* Declare(Agraph_t* graph, int kind, std::string name,
                 const std::string& value) {
  return agattr_text(graph, kind, name.data(), value.c_str());
}

void SetStyle(Agraph_t* graph) {
  // Room for an edge's label.
  Declare(graph, AGRAPH, "ranksep", "0.5");
  Declare(graph, AGRAPH, "nodesep", "0.25");
  // Bounds on the iterations that straighten edges and remove crossings.
  Declare(graph, AGRAPH, "nslimit", "4");
  Declare(graph, AGRAPH, "mclimit", "0.5");
  // The older way of ranking fails on some graphs with clusters.
  Declare(graph, AGRAPH, "newrank", "true");
  Declare(graph, AGNODE, "label", "");
  Declare(graph, AGNODE, "shape", "box");
  Declare(graph, AGNODE, "fixedsize", "true");
  Declare(graph, AGEDGE, "arrowsize", "0.7");
}

// Graphviz reads numbers with a decimal point, whatever the locale.
std::string Inches(double points) {
  return absl::StrCat(points / kPointsPerInch);
}

}  // namespace

absl::StatusOr<DotLayout> LayOutWithDot(const DotGraph& input) {
  const auto& [boxes, frames, arrows] = input;
  // Graphviz keeps its state in globals.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static GVC_t* const context = gvContext();

  std::string graph_name = "run";
  const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph(
      agopen(graph_name.data(), Agdirected, nullptr), agclose);
  SetStyle(graph.get());
  Agsym_t* const width = Declare(graph.get(), AGNODE, "width", "1");
  Agsym_t* const height = Declare(graph.get(), AGNODE, "height", "1");
  Agsym_t* const label = Declare(graph.get(), AGRAPH, "label", "");
  Agsym_t* const margin = Declare(graph.get(), AGRAPH, "margin", "");
  std::vector<Agraph_t*> clusters;
  const auto inside = [&](int frame) {
    return frame == DotGraph::kNoFrame ? graph.get() : clusters[frame];
  };
  for (const int outer : frames) {
    Agraph_t* cluster = agsubg(
        inside(outer), absl::StrCat("cluster", clusters.size()).data(), 1);
    // Any label makes dot leave room for a line of text.
    agxset(cluster, label, "-");
    agxset(cluster, margin, "10");
    clusters.push_back(cluster);
  }
  std::vector<Agnode_t*> nodes;
  nodes.reserve(boxes.size());
  for (const auto& [size, frame] : boxes) {
    Agnode_t* node =
        agnode(inside(frame), std::to_string(nodes.size()).data(), 1);
    agxset(node, width, Inches(size.width()).c_str());
    agxset(node, height, Inches(size.height()).c_str());
    nodes.push_back(node);
  }
  std::vector<Agedge_t*> edges;
  edges.reserve(arrows.size());
  for (const auto& [from, to] : arrows)
    edges.push_back(agedge(graph.get(), nodes[from], nodes[to], nullptr, 1));
  if (gvLayout(context, graph.get(), "dot") != 0)
    return absl::InternalError("Graphviz could not lay out this graph");

  // Graphviz's y axis points up.
  const boxf bounds = GD_bb(graph.get());
  const auto place = [&](pointf point) {
    return QPointF(point.x - bounds.LL.x, bounds.UR.y - point.y);
  };
  DotLayout layout{
      .size = {bounds.UR.x - bounds.LL.x, bounds.UR.y - bounds.LL.y}};
  for (size_t i = 0; i < nodes.size(); ++i)
    layout.boxes.emplace_back(QPointF(), boxes[i].size)
        .moveCenter(place(ND_coord(nodes[i])));
  for (Agraph_t* cluster : clusters) {
    const boxf corners = GD_bb(cluster);
    layout.frames.push_back(
        QRectF(place(corners.LL), place(corners.UR)).normalized());
  }
  for (Agedge_t* edge : edges) {
    Route& route = layout.routes.emplace_back();
    const splines* found = ED_spl(edge);
    if (found == nullptr || found->size == 0 || found->list->size == 0)
      continue;
    const bezier& curve = *found->list;
    for (size_t i = 0; i < curve.size; ++i)
      route.curve.push_back(place(curve.list[i]));
    route.tip = curve.eflag != 0 ? place(curve.ep) : route.curve.back();
  }
  gvFreeLayout(context, graph.get());
  return layout;
}

}  // namespace stepscope::gui
