// What ran in a run's traced steps, and what it read: the form that every
// analysis starts from. It hides how versions of TensorFlow differ, and that
// they list GPU work up to three times.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ACTIVITY_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ACTIVITY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorflow {
class CostGraphDef_Node;
class NodeExecStats;
class StepStats;
}  // namespace tensorflow

namespace stepscope {

class PackedRun;

namespace proto {
class PlannedNode;
class Run;
}  // namespace proto

// The name and the op of every transfer between tasks.
inline constexpr std::string_view kArrival = "RecvTensor";

struct NodeInput {
  static constexpr int kControl = -1;

  auto operator<=>(const NodeInput&) const = default;

  // Into Activity::nodes.
  int node = 0;
  int port = 0;
};

// Splits "node", "node:1" or "^node".
std::pair<std::string_view, int> SplitInputName(std::string_view input);

struct ActiveNode {
  std::string_view name;
  std::string_view op;
  // The full name.
  std::string_view device;
  std::vector<NodeInput> inputs;
  // The same, looking through the nodes that have inputs but never ran, such as
  // transfers and a loop's arguments.
  std::vector<NodeInput> sources;
  bool ran = false;
  // Each may be null.
  const proto::PlannedNode* planned = nullptr;
  const tensorflow::CostGraphDef_Node* costs = nullptr;
};

// One execution of a node, or one GPU kernel of it.
struct Call {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  // Those of a packed run are parsed into `scratch`.
  const tensorflow::NodeExecStats& Stats(
      tensorflow::NodeExecStats& scratch) const;

  // From the start of the step.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // One of the two is null.
  const tensorflow::NodeExecStats* stats = nullptr;
  const std::string* packed_stats = nullptr;
  int node = 0;
  int lane = 0;
  // The host's part of a node whose work is on a GPU stream, or the wait for a
  // tensor of another task. No total counts it.
  bool is_elsewhere = false;
  bool has_outputs = false;
};

// A thread or a stream. One whose calls overlap is several lanes.
struct CallLane {
  // The full name, without a stream's suffix.
  std::string_view device;
  // As the step stats spell it.
  std::string_view listed_device;
  std::string name;
};

struct StepActivity {
  // Those of one device are adjacent.
  std::vector<CallLane> lanes;
  // By their beginning.
  std::vector<Call> calls;
  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
};

// Points into the run, which must outlive it.
struct Activity {
  // Over all steps, without the calls whose work is elsewhere.
  int64_t CountCalls() const;

  std::vector<ActiveNode> nodes;
  // One for each traced step.
  std::vector<StepActivity> steps;
  // Of a packed run, the stats that the nodes' names point into.
  std::vector<std::shared_ptr<const tensorflow::NodeExecStats>> unpacked;
};

// Nodes and edges come from the plan, or else from the partition graphs, the
// cost graph or the step stats' labels.
Activity ReadActivity(const proto::Run& run);
absl::StatusOr<Activity> ReadActivity(const PackedRun& run);

// The index of the traced step with the median time. There must be one.
int MedianTracedStep(const proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ACTIVITY_H_
