#include "runtime/profile/analysis/critical_path.h"

#include <algorithm>

namespace stepscope {

CriticalPath FindCriticalPath(const Activity& activity,
                              const StepActivity& step) {
  struct Link {
    int64_t length_ns = 0;
    int previous = -1;
  };
  std::vector<Link> links(step.calls.size());
  std::vector<int> last_call(activity.nodes.size(), -1);
  int longest = -1;
  for (int index = 0; index < std::ssize(step.calls); ++index) {
    const Call& call = step.calls[index];
    if (call.is_uncounted()) continue;
    Link& link = links[index];
    const auto consider = [&](int node) {
      const int earlier = last_call[node];
      if (earlier < 0) return;
      // Clocks in microseconds make a producer seem to end a little late.
      const int64_t overlap = std::clamp<int64_t>(
          step.calls[earlier].end_ns - call.begin_ns, 0, call.duration_ns());
      const int64_t length = links[earlier].length_ns - overlap;
      if (link.previous < 0 || length > link.length_ns)
        link = {length, earlier};
    };
    consider(call.node);
    for (const NodeInput source : activity.nodes[call.node].sources)
      consider(source.node);
    link.length_ns += call.duration_ns();
    last_call[call.node] = index;
    if (longest < 0 || link.length_ns > links[longest].length_ns)
      longest = index;
  }

  CriticalPath path;
  if (longest >= 0) path.duration_ns = links[longest].length_ns;
  for (int index = longest; index >= 0; index = links[index].previous)
    path.calls.push_back(index);
  std::ranges::reverse(path.calls);
  return path;
}

}  // namespace stepscope
