// Finds the events whose times cannot be right. A driver's or a profiler's bug
// sometimes dates one event centuries late, which would stretch its whole step.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_ABSURD_TIMES_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_ABSURD_TIMES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/trace/spans.h"

namespace stepscope {

class PlausibleTimes {
 public:
  // An event is plausible if it begins within `reach_ns` of the median of
  // `begins`, and its duration did not have to be clamped.
  PlausibleTimes(std::vector<int64_t> begins, int64_t reach_ns);

  bool Allow(int64_t begin_ns, int64_t duration_ns) const;

 private:
  int64_t median_ns_ = 0;
  int64_t reach_ns_;
};

// The note for `count` such events, of which `name` is one.
std::string AbsurdTimesNote(int64_t count, std::string_view name);

// Gives the kind SPAN_SET_ASIDE to each span whose time is absurd for its step.
// Returns a note, or "" if there is no such span.
std::string SetAsideAbsurdSpans(proto::Trace& trace);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_ABSURD_TIMES_H_
