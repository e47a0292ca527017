// What ran in a range of a step's time.

#ifndef STEPSCOPE_GUI_MODELS_RANGE_TOTALS_H_
#define STEPSCOPE_GUI_MODELS_RANGE_TOTALS_H_

#include <cstdint>
#include <vector>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

struct RangeTotals {
  struct Entry {
    // An index into RunAnalysis::nodes or RunAnalysis::op_types.
    int index = 0;
    int64_t time_ns = 0;
  };

  int64_t calls = 0;
  // The busy time summed over all threads. Only the part of a span inside the
  // range counts.
  int64_t busy_ns = 0;
  // Both are sorted with the longest time first.
  std::vector<Entry> op_types;
  std::vector<Entry> nodes;
};

RangeTotals SumRange(const RunAnalysis& run, const Timeline& timeline,
                     int64_t begin_ns, int64_t end_ns);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RANGE_TOTALS_H_
