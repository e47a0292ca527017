// The dependencies between launches, while fusion merges them. It keeps the
// launches in an order that can run, so that the search for a cycle need only
// look at those between the two that are to merge.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_LAUNCH_GRAPH_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_LAUNCH_GRAPH_H_

#include <optional>
#include <vector>

#include "absl/container/btree_set.h"

namespace stepscope {

class LaunchGraph {
 public:
  // Adds a launch that comes after all earlier ones, and returns its number.
  int Add(const absl::btree_set<int>& predecessors);

  // The launch that `launch` has been merged into, or else itself.
  int Find(int launch);

  const absl::btree_set<int>& predecessors(int launch) const {
    return launches_[launch].predecessors;
  }
  const absl::btree_set<int>& successors(int launch) const {
    return launches_[launch].successors;
  }

  // Merges `other` into `kept`, unless a third launch must run between them.
  // It also refuses if they are too far apart to tell quickly.
  bool TryToMerge(int kept, int other);

  // The launches that are left, each after its predecessors.
  std::vector<int> InOrder() const;

 private:
  struct Launch {
    int position = 0;
    int merged_into = -1;
    absl::btree_set<int> predecessors;
    absl::btree_set<int> successors;
  };
  using Edges = absl::btree_set<int> Launch::*;

  // The launches that `edges` lead to from `start`, and that lie between it and
  // `end`, in order. Returns nothing if one of them leads on to `end`.
  std::optional<std::vector<int>> Between(int start, int end,
                                          Edges edges) const;
  void MoveEdges(int kept, int other, Edges edges, Edges reverse);

  std::vector<Launch> launches_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_LAUNCH_GRAPH_H_
