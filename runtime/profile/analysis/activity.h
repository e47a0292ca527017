// A run's trace, indexed for analysis: nodes of the same name are merged and
// joined to the plan, and each step's calls are sorted into lanes.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ACTIVITY_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ACTIVITY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/trace/spans.h"

namespace stepscope {

namespace proto {
class PlannedNode;
class Run;
}  // namespace proto

struct NodeInput {
  static constexpr int kControl = kControlPort;

  auto operator<=>(const NodeInput&) const = default;

  // A position in Activity::nodes.
  int node = 0;
  int port = 0;
};

struct ActiveNode {
  std::string_view name;
  std::string_view op;
  // The full name.
  std::string_view device;
  std::vector<NodeInput> inputs;
  // The inputs, looking through the nodes that have inputs but never ran, such
  // as transfers and a loop's arguments.
  std::vector<NodeInput> sources;
  bool ran = false;
  // False for what only looks like a node on the timeline, such as a Python
  // function or a stage of an input pipeline.
  bool is_in_graph = true;
  // Either may be null.
  const proto::PlannedNode* planned = nullptr;
  const proto::NodeCosts* costs = nullptr;
};

// One span on the timeline: an execution of a node, or a GPU kernel or copy.
struct Call {
  int64_t duration_ns() const { return end_ns - begin_ns; }
  // Whether the call's work has other calls or is no node's, as for a launch, a
  // wait or a Python function. No node's total counts such a call.
  bool is_uncounted() const { return !IsNodeTime(kind); }

  // From the start of the step.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Never null.
  const proto::SpanDetail* detail = nullptr;
  // The address of each of the detail's outputs, or null if they are unknown.
  const uint64_t* addresses = nullptr;
  // Positions in Activity::nodes and in StepActivity::lanes.
  int node = 0;
  int lane = 0;
  proto::SpanKind kind = proto::SPAN_OP;
  // See TraceStep.is_resumed.
  bool is_resumed = false;
};

// An allocation or, with negative bytes, a release that a profiler recorded.
struct MemoryChange {
  int64_t time_ns = 0;
  std::string_view allocator;
  int64_t bytes = 0;
  // 0 for all that the allocator held when the step began.
  uint64_t address = 0;
  // A position in Activity::nodes.
  int node = 0;
};

// A thread or a stream. If its calls overlap, it is split into several lanes.
struct CallLane {
  // The full name.
  std::string_view device;
  // The name of the thread or of the stream.
  std::string name;
  bool is_stream = false;
  // 0 for the first lane of a thread or a stream. The lanes of its inner calls
  // follow, with 1, 2 and so on.
  int depth = 0;
};

// Both are positions in StepActivity::calls.
struct CallLaunch {
  int launch = 0;
  // A GPU kernel or a copy.
  int work = 0;
};

struct StepActivity {
  // The lanes of one device are adjacent.
  std::vector<CallLane> lanes;
  // By their beginning.
  std::vector<Call> calls;
  // Sorted by their work.
  std::vector<CallLaunch> launches;
  // The parts of calls that intra-op threads did, by their beginning. Only a
  // timeline shows them. A helper's `lane` is a position in Trace.lanes.
  std::vector<Call> helpers;
  // Empty unless the trace has the addresses of its allocations.
  std::vector<MemoryChange> memory_changes;
  // These two cover all of the calls, and all of `range`.
  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
  // The step itself, on the clock of the calls. See TraceStep.begin_ns.
  TimeRange range;
};

// Points into the run, which must outlive it.
struct Activity {
  // Over all steps, without the calls that no total counts.
  int64_t CountCalls() const;

  std::vector<ActiveNode> nodes;
  // One for each traced step.
  std::vector<StepActivity> steps;
};

// The run's trace must pass CheckTrace.
Activity ReadActivity(const proto::Run& run);

// The index of the traced step with the median time. The run must have a traced
// step.
int MedianTracedStep(const proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ACTIVITY_H_
