// What ran in a range of a step's time.

#ifndef STEPSCOPE_GUI_MODELS_RANGE_TOTALS_H_
#define STEPSCOPE_GUI_MODELS_RANGE_TOTALS_H_

#include <cstdint>
#include <vector>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

struct RangeTotals {
  struct Entry {
    // Into the run's nodes or op types.
    int index = 0;
    int64_t time_ns = 0;
  };

  int64_t calls = 0;
  // Over all threads. A span counts as far as it lies in the range.
  int64_t busy_ns = 0;
  // Both longest first.
  std::vector<Entry> op_types;
  std::vector<Entry> nodes;
};

RangeTotals SumRange(const RunAnalysis& run, const Timeline& timeline,
                     int64_t begin_ns, int64_t end_ns);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RANGE_TOTALS_H_
