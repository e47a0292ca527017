#include "runtime/passes/place/free_regions.h"

#include <optional>
#include <vector>

namespace stepscope {
namespace {

// Gives each free node a set of its own, and unites the sets.
class RegionFinder {
 public:
  // A set of each colocation group, by the group's leader.
  using Groups = absl::flat_hash_map<NodeId, int>;

  void Visit(const StepGraph& graph, std::optional<int> owner, Groups& groups) {
    std::vector<std::optional<int>> sets(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
      const StepNode& node = graph.nodes[id];
      const NodeId group = node.placement.unrequested_group;
      if (group >= 0 && node.kind != StepNode::Kind::kConstant) {
        const int own = sets[id].emplace(static_cast<int>(nodes_.size()));
        nodes_.push_back(&node);
        leaders_.push_back(own);
        Unite(own, owner);
        Unite(own, groups.try_emplace(group, own).first->second);
        for (const Endpoint input : node.inputs) Unite(own, sets[input.node]);
        for (const NodeId control : node.control_inputs)
          Unite(own, sets[control]);
      }
      for (const StepGraph& body : node.bodies) {
        // An old-style loop was placed with the graph around it, whereas a
        // function numbers its nodes afresh.
        Groups of_function;
        Visit(body, sets[id], body.is_frame ? groups : of_function);
      }
    }
  }

  FreeRegions Finish() {
    FreeRegions regions;
    absl::flat_hash_map<int, int> numbers;
    for (int set = 0; set < std::ssize(nodes_); ++set) {
      regions.region_of[nodes_[set]] =
          numbers.try_emplace(LeaderOf(set), regions.count).first->second;
      regions.count = static_cast<int>(numbers.size());
    }
    return regions;
  }

 private:
  int LeaderOf(int set) {
    while (leaders_[set] != set) set = leaders_[set] = leaders_[leaders_[set]];
    return set;
  }

  void Unite(int set, std::optional<int> other) {
    if (other) leaders_[LeaderOf(set)] = LeaderOf(*other);
  }

  std::vector<const StepNode*> nodes_;
  std::vector<int> leaders_;
};

}  // namespace

FreeRegions FindFreeRegions(const StepGraph& step) {
  RegionFinder finder;
  RegionFinder::Groups groups;
  finder.Visit(step, std::nullopt, groups);
  return finder.Finish();
}

}  // namespace stepscope
