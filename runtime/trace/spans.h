// Reads the spans and counters of a traced step, and says which spans make up a
// node's time. proto/stepscope/trace.proto describes the store itself.

#ifndef STEPSCOPE_RUNTIME_TRACE_SPANS_H_
#define STEPSCOPE_RUNTIME_TRACE_SPANS_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "proto/stepscope/trace.pb.h"

namespace stepscope {

// No span starts later, or lasts longer. Importers clamp times to these, so
// that sums of the times in a damaged file cannot overflow.
inline constexpr int64_t kLatestNanos = int64_t{1} << 62;
inline constexpr int64_t kLongestNanos = int64_t{1} << 42;

// In place of a row or a position.
inline constexpr int kNoRow = -1;
// In place of a port, for an input that is only waited for.
inline constexpr int kControlPort = -1;

// One row of a step's span columns.
struct TraceSpan {
  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
  int64_t queued_ns = 0;
  int node = 0;
  int lane = 0;
  proto::SpanKind kind = proto::SPAN_OP;
  int detail = 0;
  // Here these three are counted from 0.
  int first_address = kNoRow;
  int parent = kNoRow;
  int launch = kNoRow;
  bool is_resumed = false;
};

// One row of a step's counter columns.
struct CounterChange {
  int64_t time_unix_ns = 0;
  int counter = 0;
  int64_t amount = 0;
  int span = kNoRow;
  uint64_t address = 0;
};

struct TimeRange {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  int64_t begin_ns = 0;
  int64_t end_ns = 0;
};

// Fails with DATA_LOSS if a position or a time is out of range. Every other
// function trusts its trace, so call this on one that comes from a file or from
// another process.
absl::Status CheckTrace(const proto::Trace& trace);

inline int CountSpans(const proto::TraceStep& step) {
  return step.start_ns_size();
}
TraceSpan SpanAt(const proto::TraceStep& step, int row);

inline int CountChanges(const proto::TraceStep& step) {
  return step.change_time_ns_size();
}
CounterChange ChangeAt(const proto::TraceStep& step, int row);

// Where the step begins and ends, in Unix time. See TraceStep.begin_ns.
TimeRange RangeOf(const proto::TraceStep& step);

bool IsCopy(proto::SpanKind kind);
bool IsGpuWork(proto::SpanKind kind);

// Whether the span is one of a node of the graph, and not one of an input
// stage or of the program around the graph.
bool IsOfGraph(proto::SpanKind kind);

// The rule for a node's time: it is the sum of the node's spans of these kinds.
// A node that works on a GPU is thus charged for its kernels and copies, and
// not for launching them.
bool IsNodeTime(proto::SpanKind kind);

// The time of each node of the step's graph, by that rule.
std::vector<int64_t> NodeNanos(const proto::Trace& trace,
                               const proto::TraceStep& step);

// Whether a timeline draws the span. Control flow would cover the nodes in its
// bodies, and a transfer within a task is either free or a copy.
bool IsOnTimeline(proto::SpanKind kind);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_SPANS_H_
