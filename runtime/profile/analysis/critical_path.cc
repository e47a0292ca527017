#include "runtime/profile/analysis/critical_path.h"

#include <algorithm>
#include <ranges>

namespace stepscope {
namespace {

// The longest chain that ends with a call.
struct Link {
  int64_t length_ns = 0;
  // The call before that one, or -1.
  int previous = -1;
};

// For each counted call in order, this calls `on_edge(earlier, call,
// overlap_ns)` for each of its dependencies, and then `on_link(call, link)`.
template <typename OnEdge, typename OnLink>
void LinkCalls(const Activity& activity, const StepActivity& step,
               const OnEdge& on_edge, const OnLink& on_link) {
  struct LastCall {
    int index = -1;
    int64_t end_ns = 0;
    int64_t length_ns = 0;
  };
  std::vector<LastCall> last_calls(activity.nodes.size());
  for (int index = 0; index < std::ssize(step.calls); ++index) {
    const Call& call = step.calls[index];
    if (call.is_uncounted()) continue;
    Link link;
    const auto consider = [&](int node) {
      const auto [earlier, end_ns, length_ns] = last_calls[node];
      if (earlier < 0) return;
      // Clocks in microseconds make a producer seem to end a little late.
      const int64_t overlap =
          std::clamp<int64_t>(end_ns - call.begin_ns, 0, call.duration_ns());
      on_edge(earlier, index, overlap);
      const int64_t length = length_ns - overlap;
      if (link.previous < 0 || length > link.length_ns)
        link = {length, earlier};
    };
    consider(call.node);
    for (const NodeInput source : activity.nodes[call.node].sources)
      consider(source.node);
    link.length_ns += call.duration_ns();
    last_calls[call.node] = {index, call.end_ns, link.length_ns};
    on_link(index, link);
  }
}

}  // namespace

CriticalPath FindCriticalPath(const Activity& activity,
                              const StepActivity& step) {
  CriticalPath path;
  std::vector<int> previous(step.calls.size());
  int longest = -1;
  LinkCalls(
      activity, step, [](int, int, int64_t) {},
      [&](int call, Link link) {
        previous[call] = link.previous;
        if (longest >= 0 && link.length_ns <= path.duration_ns) return;
        longest = call;
        path.duration_ns = link.length_ns;
      });
  path.calls.reserve(step.calls.size());
  for (int index = longest; index >= 0; index = previous[index])
    path.calls.push_back(index);
  std::ranges::reverse(path.calls);
  return path;
}

std::vector<int64_t> FindSlackNanos(const Activity& activity,
                                    const StepActivity& step) {
  struct Edge {
    int earlier = 0;
    int later = 0;
    int64_t overlap_ns = 0;
  };
  std::vector<Edge> edges;
  std::vector<Link> links(step.calls.size());
  LinkCalls(
      activity, step,
      [&](int earlier, int later, int64_t overlap) {
        edges.push_back({earlier, later, overlap});
      },
      [&](int call, Link link) { links[call] = link; });
  // For each call, the longest chain that comes after it.
  std::vector<int64_t> after_ns(links.size());
  for (const auto& [earlier, later, overlap_ns] : edges | std::views::reverse) {
    after_ns[earlier] = std::max(
        after_ns[earlier],
        after_ns[later] + step.calls[later].duration_ns() - overlap_ns);
  }
  std::vector<int64_t> slack_ns(activity.nodes.size(), -1);
  if (links.empty()) return slack_ns;
  const int64_t path_ns =
      std::ranges::max(links, {}, &Link::length_ns).length_ns;
  for (size_t index = 0; index < links.size(); ++index) {
    if (step.calls[index].is_uncounted()) continue;
    const int64_t own = path_ns - links[index].length_ns - after_ns[index];
    int64_t& least = slack_ns[step.calls[index].node];
    least = least < 0 ? own : std::min(least, own);
  }
  return slack_ns;
}

}  // namespace stepscope
