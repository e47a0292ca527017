// Joins many short traces, such as those of eager operations, into one step.

#ifndef STEPSCOPE_RUNTIME_TRACE_STEP_JOINER_H_
#define STEPSCOPE_RUNTIME_TRACE_STEP_JOINER_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope {

// Nodes of the same name become one node, and nodes without a span are left
// out. Not thread-safe.
class StepJoiner {
 public:
  // Begins a step of `joined`.
  explicit StepJoiner(proto::Trace& joined) : builder_(joined) {
    builder_.BeginStep();
  }

  void Add(const proto::Trace& trace, const proto::TraceStep& step);

  // Ends the step. Nothing may be added afterwards.
  void Finish();

 private:
  // Returns the position in the joined graph of each node that has a span.
  std::vector<int> AddNodes(const proto::Trace& trace,
                            const proto::TraceStep& step);

  TraceBuilder builder_;
  absl::flat_hash_map<std::string, int> nodes_;
  int rows_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_STEP_JOINER_H_
