#include "gui/models/graph_layout.h"

#include <QtCore/QMarginsF>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "runtime/core/status_macros.h"

namespace stepscope::gui {
namespace {

// dot puts a hidden node wherever an edge crosses a rank, and its time grows
// with the square of their number.
constexpr int64_t kMaxEdgeSegments = 2000;

constexpr QMarginsF kScopeMargins(12, kScopeTitleHeight + 6, 12, 12);

using Edge = GraphLayout::Edge;

// The edges between the children of one scope.
class Level {
 public:
  void Add(int from, int to, const NodeGraph::Edge& edge,
           bool crosses_devices) {
    const auto [known, is_new] =
        by_ends_.try_emplace({from, to}, edges_.size());
    if (is_new) {
      edges_.push_back({.from = from, .to = to});
      neighbours_[from].push_back(to);
      neighbours_[to].push_back(from);
    }
    Edge& bundle = edges_[known->second];
    bundle.crosses_devices |= crosses_devices;
    if (edge.is_control ||
        !counted_.insert({to, edge.from, edge.tensor}).second)
      return;
    ++bundle.tensors;
    if (edge.tensor == nullptr) return;
    bundle.bytes += static_cast<double>(edge.tensor->bytes);
    if (bundle.shape.isEmpty()) bundle.shape = edge.tensor->label;
  }

  const std::vector<int>& NeighboursOf(int item) { return neighbours_[item]; }

  // Returns the edges with both ends among `items`, of which there must be few.
  std::vector<Edge> EdgesAmong(const std::vector<int>& items) const {
    std::vector<Edge> found;
    for (const int to : items) {
      for (const int from : items) {
        if (const auto edge = by_ends_.find({from, to}); edge != by_ends_.end())
          found.push_back(edges_[edge->second]);
      }
    }
    return found;
  }

 private:
  std::vector<Edge> edges_;
  absl::flat_hash_map<std::pair<int, int>, size_t> by_ends_;
  absl::flat_hash_map<int, std::vector<int>> neighbours_;
  absl::flat_hash_set<std::tuple<int, int, const NodeOutput*>> counted_;
};

// Estimates the segments by putting each box on the earliest rank that it can
// have. dot chooses the ranks that give the shortest edges, so it needs no more
// segments than this. `edges` must be sorted by their target.
int64_t CountEdgeSegments(const std::vector<Edge>& edges) {
  absl::flat_hash_map<int, int> ranks;
  for (const Edge& edge : edges) {
    const int below = ranks[edge.from] + 1;
    int& rank = ranks[edge.to];
    rank = std::max(rank, below);
  }
  int64_t segments = 0;
  for (const Edge& edge : edges) {
    const int from = ranks[edge.from];
    segments += std::max(std::abs(ranks[edge.to] - from), 1);
  }
  return segments;
}

void Append(GraphLayout part, QPointF offset, GraphLayout& whole) {
  for (GraphLayout::Box& box : part.boxes) {
    box.rect.translate(offset);
    whole.boxes.push_back(box);
  }
  for (Edge& edge : part.edges) {
    for (QPointF& point : edge.route.curve) point += offset;
    edge.route.tip += offset;
    whole.edges.push_back(std::move(edge));
  }
  whole.left_out += part.left_out;
}

class Arranger {
 public:
  Arranger(const NodeGraph& graph, const std::set<int>& unfolded, int focus)
      : graph_(graph), tree_(graph.scopes), unfolded_(unfolded), focus_(focus) {
    for (const NodeGraph::Edge& edge : graph.edges) Bundle(edge);
  }

  absl::StatusOr<GraphLayout> LayOut(int scope) {
    Level& level = levels_[scope];
    const std::vector<int> shown = Choose(scope, level);
    std::map<int, int> positions;
    std::map<int, GraphLayout> insides;
    std::vector<QSizeF> sizes;
    for (const int item : shown) {
      positions[item] = static_cast<int>(sizes.size());
      QSizeF& size = sizes.emplace_back(kGraphBoxSize);
      if (!unfolded_.contains(item)) continue;
      ASSIGN_OR_RETURN(insides[item], LayOut(item));
      size = insides[item].bounds.size().grownBy(kScopeMargins);
    }
    std::vector<Edge> edges = level.EdgesAmong(shown);
    std::vector<std::pair<int, int>> arrows;
    arrows.reserve(edges.size());
    for (const Edge& edge : edges)
      arrows.emplace_back(positions[edge.from], positions[edge.to]);
    ASSIGN_OR_RETURN(DotLayout placed, LayOutWithDot(sizes, arrows));

    GraphLayout layout{.bounds = QRectF({}, placed.size),
                       .left_out = static_cast<int>(
                           tree_[scope].children.size() - shown.size())};
    for (const auto& [item, position] : positions) {
      const QRectF& rect = placed.boxes[position];
      const bool cut = std::ranges::any_of(
          level.NeighboursOf(item),
          [&](int other) { return !positions.contains(other); });
      layout.boxes.push_back({item, rect, insides.contains(item), cut});
      if (insides.contains(item))
        Append(std::move(insides[item]), (rect - kScopeMargins).topLeft(),
               layout);
    }
    for (size_t i = 0; i < edges.size(); ++i) {
      edges[i].route = std::move(placed.routes[i]);
      if (!edges[i].route.curve.empty())
        layout.edges.push_back(std::move(edges[i]));
    }
    return layout;
  }

 private:
  void Bundle(const NodeGraph::Edge& edge) {
    int from = tree_.LeafOf(edge.from);
    int to = tree_.LeafOf(edge.to);
    const int from_device = graph_.totals[from].device;
    const int to_device = graph_.totals[to].device;
    while (tree_[from].parent != tree_[to].parent) {
      int& deeper = tree_[from].depth > tree_[to].depth ? from : to;
      deeper = tree_[deeper].parent;
    }
    const int scope = tree_[from].parent;
    if (scope != 0 && !unfolded_.contains(scope)) return;
    levels_[scope].Add(
        from, to, edge,
        from_device >= 0 && to_device >= 0 && from_device != to_device);
  }

  // The children that fit, in the order of flow.
  std::vector<int> Choose(int scope, Level& level) const {
    const auto in_order = [this](std::vector<int> items) {
      std::ranges::sort(items, {}, [this](int item) {
        return graph_.totals[item].first_node;
      });
      return items;
    };
    std::vector<int> nearest = Neighbourhood(scope, level);
    while (CountEdgeSegments(level.EdgesAmong(in_order(nearest))) >
           kMaxEdgeSegments)
      nearest.resize(nearest.size() * 3 / 4);
    return in_order(std::move(nearest));
  }

  // Nearest to the focus first, whatever the direction of the edges; then the
  // parts that are not joined to it, costliest first.
  std::vector<int> Neighbourhood(int scope, Level& level) const {
    std::vector<int> seeds = tree_[scope].children;
    std::ranges::stable_sort(seeds, std::greater<>(), [this](int item) {
      return std::pair(tree_.Contains(item, focus_),
                       graph_.totals[item].time_us);
    });
    std::vector<int> found;
    absl::flat_hash_set<int> seen;
    const auto add = [&](int item) {
      if (found.size() < kMaxGraphBoxes && seen.insert(item).second)
        found.push_back(item);
    };
    size_t next = 0;
    for (const int seed : seeds) {
      for (add(seed); next < found.size(); ++next) {
        for (const int neighbour : level.NeighboursOf(found[next]))
          add(neighbour);
      }
    }
    return found;
  }

  const NodeGraph& graph_;
  const ScopeTree& tree_;
  const std::set<int>& unfolded_;
  const int focus_;
  std::map<int, Level> levels_;
};

}  // namespace

const GraphLayout::Box* GraphLayout::Find(int item) const {
  const auto found = std::ranges::find(boxes, item, &Box::item);
  return found == boxes.end() ? nullptr : &*found;
}

absl::StatusOr<GraphLayout> LayOutGraph(const NodeGraph& graph,
                                        const std::set<int>& unfolded,
                                        int focus) {
  if (graph.nodes.empty()) return GraphLayout();
  return Arranger(graph, unfolded, focus).LayOut(0);
}

std::set<int> FirstUnfolded(const NodeGraph& graph) {
  constexpr size_t kEnoughBoxes = 8;
  const ScopeTree& tree = graph.scopes;
  std::set<int> unfolded;
  std::vector<int> folded = tree[0].children;
  while (!folded.empty()) {
    const int largest = std::ranges::max(
        folded, {}, [&](int item) { return graph.totals[item].nodes; });
    // A graph often has one scope for the model, beside a few small scopes that
    // hold its variables.
    const bool is_the_model =
        3 * graph.totals[largest].nodes > 2 * graph.totals[0].nodes;
    if (!tree[largest].is_scope() ||
        (folded.size() >= kEnoughBoxes && !is_the_model))
      break;
    unfolded.insert(largest);
    std::erase(folded, largest);
    folded.insert(folded.end(), tree[largest].children.begin(),
                  tree[largest].children.end());
  }
  return unfolded;
}

std::optional<QRectF> PlaceEdgeLabel(QPointF middle, QSizeF size,
                                     const std::vector<QRectF>& taken) {
  constexpr double kGap = 6;
  for (const double left : {kGap, -kGap - size.width()}) {
    const QRectF area(middle + QPointF(left, -size.height() / 2), size);
    if (std::ranges::none_of(
            taken, [&](const QRectF& other) { return other.intersects(area); }))
      return area;
  }
  return std::nullopt;
}

}  // namespace stepscope::gui
