#include "runtime/devices/gpu/fusion/launch_graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace stepscope {
namespace {

// This keeps the time of fusion linear in the size of the program.
constexpr size_t kMostLaunchesSearched = 512;

}  // namespace

int LaunchGraph::Add(const absl::btree_set<int>& predecessors) {
  const int launch = static_cast<int>(launches_.size());
  launches_.push_back({.position = launch, .predecessors = predecessors});
  for (const int earlier : predecessors)
    launches_[earlier].successors.insert(launch);
  return launch;
}

int LaunchGraph::Find(int launch) {
  int found = launch;
  while (launches_[found].merged_into >= 0)
    found = launches_[found].merged_into;
  if (found != launch) launches_[launch].merged_into = found;
  return found;
}

std::optional<std::vector<int>> LaunchGraph::Between(int start, int end,
                                                     Edges edges) const {
  const auto [low, high] =
      std::minmax(launches_[start].position, launches_[end].position);
  std::vector<int> found = {start};
  absl::flat_hash_set<int> seen;
  for (size_t i = 0; i < found.size(); ++i) {
    if (i > kMostLaunchesSearched) return std::nullopt;
    for (const int next : launches_[found[i]].*edges) {
      if (next == end && i > 0) return std::nullopt;
      const int position = launches_[next].position;
      if (low < position && position < high && seen.insert(next).second)
        found.push_back(next);
    }
  }
  found.erase(found.begin());
  std::ranges::sort(found, {},
                    [&](int launch) { return launches_[launch].position; });
  return found;
}

// The launches involved trade their positions: first come those that the later
// launch waits for, then the merged launch, then those that wait for the
// earlier launch. This is Pearce and Kelly's way of keeping an order.
bool LaunchGraph::TryToMerge(int kept, int other) {
  const bool is_earlier = launches_[kept].position < launches_[other].position;
  const int first = is_earlier ? kept : other;
  const int last = is_earlier ? other : kept;
  const auto after = Between(first, last, &Launch::successors);
  if (!after) return false;
  auto moved = Between(last, first, &Launch::predecessors);
  if (!moved) return false;
  moved->insert(moved->end(), {kept, other});
  moved->insert(moved->end(), after->begin(), after->end());
  std::vector<int> positions;
  for (const int launch : *moved)
    positions.push_back(launches_[launch].position);
  std::ranges::sort(positions);
  for (size_t i = 0; i < positions.size(); ++i)
    launches_[(*moved)[i]].position = positions[i];

  MoveEdges(kept, other, &Launch::successors, &Launch::predecessors);
  MoveEdges(kept, other, &Launch::predecessors, &Launch::successors);
  launches_[other].merged_into = kept;
  return true;
}

void LaunchGraph::MoveEdges(int kept, int other, Edges edges, Edges reverse) {
  for (const int neighbour : std::exchange(launches_[other].*edges, {})) {
    (launches_[neighbour].*reverse).erase(other);
    if (neighbour == kept) continue;
    (launches_[neighbour].*reverse).insert(kept);
    (launches_[kept].*edges).insert(neighbour);
  }
}

std::vector<int> LaunchGraph::InOrder() const {
  std::vector<int> order;
  for (int launch = 0; launch < std::ssize(launches_); ++launch) {
    if (launches_[launch].merged_into < 0) order.push_back(launch);
  }
  std::ranges::sort(order, {},
                    [&](int launch) { return launches_[launch].position; });
  return order;
}

}  // namespace stepscope
