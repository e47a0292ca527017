#include "gui/models/run_memory.h"

#include <algorithm>
#include <utility>

namespace stepscope::gui {

MemoryCurve::MemoryCurve(AllocatorUse use)
    : use_(std::move(use)),
      largest_(static_cast<int>(use_.samples.size()),
               [this](int i) { return use_.samples[i].bytes; }),
      lifetimes_(use_) {}

MemorySample MemoryCurve::MostBetween(double begin_ns, double end_ns) const {
  const auto count_until = [this](double time_ns) {
    const auto after =
        std::ranges::partition_point(use_.samples, [&](const MemorySample& s) {
          return static_cast<double>(s.time_ns) <= time_ns;
        });
    return static_cast<int>(after - use_.samples.begin());
  };
  const auto begin = static_cast<int64_t>(begin_ns);
  const int limit = count_until(end_ns);
  if (limit == 0) return {begin, 0};
  const MemorySample& most = use_.samples[largest_.Find(
      std::max(count_until(begin_ns) - 1, 0), limit,
      [this](int i) { return use_.samples[i].bytes; })];
  return {std::max(most.time_ns, begin), most.bytes};
}

RunMemory::RunMemory(const Activity& activity)
    : steps(std::max<size_t>(activity.steps.size(), 1)) {
  for (size_t i = 0; i < activity.steps.size(); ++i) {
    for (AllocatorUse& use : TraceMemory(activity, activity.steps[i])) {
      peak_bytes = std::max(peak_bytes, use.peak.bytes);
      steps[i].emplace_back(std::move(use));
    }
  }
}

}  // namespace stepscope::gui
