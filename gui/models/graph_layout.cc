#include "gui/models/graph_layout.h"

#include <algorithm>
#include <cmath>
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

using Edge = GraphLayout::Edge;

// The edges between the boxes.
class BoxEdges {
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
    bundle.is_critical |= edge.is_critical;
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

class Arranger {
 public:
  Arranger(const NodeGraph& graph, const std::set<int>& unfolded, int focus)
      : graph_(graph),
        tree_(graph.scopes),
        focus_(focus),
        box_of_(tree_.items().size()) {
    for (int item = 1; item < std::ssize(box_of_); ++item) {
      if (unfolded.contains(item)) continue;
      boxes_.push_back(item);
      std::fill(box_of_.begin() + item, box_of_.begin() + tree_[item].end,
                item);
      item = tree_[item].end - 1;
    }
    for (const NodeGraph::Edge& edge : graph.edges) Bundle(edge);
  }

  absl::StatusOr<GraphLayout> LayOut() {
    const std::vector<int> shown = Choose();
    double costliest_us = 0;
    for (const int item : shown)
      costliest_us = std::max(costliest_us, graph_.totals[item].time_us);
    DotGraph input;
    std::map<int, int> positions;
    for (const int item : shown) {
      positions[item] = static_cast<int>(input.boxes.size());
      const int frame = FrameOf(tree_[item].parent, input);
      input.boxes.push_back({SizeOf(item, costliest_us), frame});
    }
    std::vector<Edge> edges = edges_.EdgesAmong(shown);
    for (const Edge& edge : edges)
      input.arrows.emplace_back(positions[edge.from], positions[edge.to]);
    ASSIGN_OR_RETURN(DotLayout placed, LayOutWithDot(input));

    GraphLayout layout{
        .bounds = QRectF({}, placed.size),
        .left_out = static_cast<int>(boxes_.size() - shown.size())};
    for (const auto& [item, frame] : frames_)
      layout.boxes.push_back({item, placed.frames[frame], /*unfolded=*/true});
    for (const auto& [item, position] : positions) {
      const bool cut = std::ranges::any_of(
          edges_.NeighboursOf(item),
          [&](int other) { return !positions.contains(other); });
      layout.boxes.push_back({item, placed.boxes[position], false, cut});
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
    const int from = tree_.LeafOf(edge.from);
    const int to = tree_.LeafOf(edge.to);
    if (box_of_[from] == box_of_[to]) return;
    const int from_device = graph_.totals[from].device;
    const int to_device = graph_.totals[to].device;
    edges_.Add(box_of_[from], box_of_[to], edge,
               from_device >= 0 && to_device >= 0 && from_device != to_device);
  }

  int FrameOf(int scope, DotGraph& input) {
    if (scope == 0) return DotGraph::kNoFrame;
    if (!frames_.contains(scope)) {
      const int outer = FrameOf(tree_[scope].parent, input);
      frames_[scope] = static_cast<int>(input.frames.size());
      input.frames.push_back(outer);
    }
    return frames_[scope];
  }

  // In the cost graph, a box's area grows with its time.
  QSizeF SizeOf(int item, double costliest_us) const {
    if (graph_.kind != GraphKind::kCost || costliest_us <= 0)
      return kGraphBoxSize;
    return kGraphBoxSize +
           (kCostliestBoxSize - kGraphBoxSize) *
               std::sqrt(graph_.totals[item].time_us / costliest_us);
  }

  // The boxes that fit, in the order of flow.
  std::vector<int> Choose() {
    const auto in_order = [this](std::vector<int> items) {
      std::ranges::sort(items, {}, [this](int item) {
        return graph_.totals[item].first_node;
      });
      return items;
    };
    std::vector<int> nearest = Neighbourhood();
    while (CountEdgeSegments(edges_.EdgesAmong(in_order(nearest))) >
           kMaxEdgeSegments)
      nearest.resize(nearest.size() * 3 / 4);
    return in_order(std::move(nearest));
  }

  // Nearest to the focus first, whatever the direction of the edges; then the
  // parts that are not joined to it, costliest first.
  std::vector<int> Neighbourhood() {
    std::vector<int> seeds = boxes_;
    std::ranges::sort(seeds, std::greater<>(), [this](int item) {
      const bool is_at_focus = focus_ > 0 && (tree_.Contains(item, focus_) ||
                                              tree_.Contains(focus_, item));
      return std::tuple(is_at_focus, graph_.totals[item].time_us,
                        -graph_.totals[item].first_node);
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
        for (const int neighbour : edges_.NeighboursOf(found[next]))
          add(neighbour);
      }
    }
    return found;
  }

  const NodeGraph& graph_;
  const ScopeTree& tree_;
  const int focus_;
  // The nodes and the folded scopes that lie in no folded scope.
  std::vector<int> boxes_;
  // For each item in one of those, that box.
  std::vector<int> box_of_;
  BoxEdges edges_;
  // A map from an unfolded scope to its index in DotGraph::frames.
  std::map<int, int> frames_;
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
  return Arranger(graph, unfolded, focus).LayOut();
}

std::set<int> FirstUnfolded(const NodeGraph& graph) {
  constexpr size_t kEnoughBoxes = 8;
  const ScopeTree& tree = graph.scopes;
  std::set<int> unfolded;
  std::vector<int> folded = tree[0].children;
  while (!folded.empty()) {
    const int largest = std::ranges::max(folded, {}, [&](int item) {
      return tree[item].repeats > 0 ? 0 : graph.totals[item].nodes;
    });
    // A graph often has one scope for the model, beside a few small scopes that
    // hold its variables.
    const bool is_the_model =
        3 * graph.totals[largest].nodes > 2 * graph.totals[0].nodes;
    if (!tree[largest].is_scope() || tree[largest].repeats > 0 ||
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
