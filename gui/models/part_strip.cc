#include "gui/models/part_strip.h"

#include <algorithm>

namespace stepscope::gui {

void PartStrip::Add(TimeRange range, StepPart part) {
  if (range.begin_ns > BeginOf(ends_ns_.size()))
    Append(range.begin_ns, kOutside);
  Append(range.end_ns, part);
}

void PartStrip::Append(int64_t end_ns, StepPart part) {
  const int64_t length_ns = end_ns - BeginOf(ends_ns_.size());
  if (parts_.empty() || parts_.back() != part) {
    if (parts_.size() % kStretchesPerTotal == 0) totals_.push_back(all_);
    parts_.push_back(part);
    ends_ns_.emplace_back();
  }
  ends_ns_.back() = end_ns;
  all_[static_cast<size_t>(part)] += length_ns;
}

size_t PartStrip::IndexAt(int64_t time_ns) const {
  return std::ranges::upper_bound(ends_ns_, time_ns) - ends_ns_.begin();
}

PartStrip::Stretch PartStrip::At(int64_t time_ns) const {
  const size_t index = IndexAt(time_ns);
  if (time_ns < 0 || index == parts_.size()) return {};
  return {{BeginOf(index), ends_ns_[index]}, parts_[index]};
}

PartStrip::Totals PartStrip::Until(int64_t time_ns) const {
  const size_t last = IndexAt(time_ns);
  if (last == parts_.size()) return all_;
  Totals totals = totals_[last / kStretchesPerTotal];
  for (size_t i = last - last % kStretchesPerTotal; i <= last; ++i) {
    totals[static_cast<size_t>(parts_[i])] +=
        std::max<int64_t>(std::min(ends_ns_[i], time_ns) - BeginOf(i), 0);
  }
  return totals;
}

}  // namespace stepscope::gui
