// Where a run's time went: one row for each node, and one for each op type.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_OP_TABLE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_OP_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace stepscope {

struct Activity;

namespace proto {
class Run;
}  // namespace proto

struct NodeRow {
  // A position in Activity::nodes.
  int node = 0;
  std::string name;
  std::string op;
  // The device's full name.
  std::string device;
  // The node's total in one step, as the median over the traced steps. A step
  // that skipped the node counts as zero.
  double time_us = 0;
  // The node's share of OpTable::total_us, from 0 to 1.
  double share = 0;
  // The most calls of the node in any one traced step.
  int64_t calls = 0;
  // From the plan; 0 if unknown.
  int64_t flops = 0;
  int64_t bytes_accessed = 0;
  // Such as "float32[1,3]", from the node's last call.
  std::vector<std::string> outputs;
  // For a fused kernel, the user's nodes that it stands for.
  std::vector<std::string> fused_nodes;
};

// The sums over the nodes of one op type.
struct OpRow {
  std::string op;
  int64_t nodes = 0;
  double time_us = 0;
  double share = 0;
  int64_t calls = 0;
  int64_t flops = 0;
  int64_t bytes_accessed = 0;
};

struct OpTable {
  // Both lists are sorted by time, slowest first, and then by name.
  std::vector<NodeRow> nodes;
  std::vector<OpRow> ops;
  // The sum over the nodes. It exceeds the step's time if nodes run at once.
  double total_us = 0;
};

// The table has the nodes that ran, so it is empty if no step was traced.
OpTable BuildOpTable(const Activity& activity);
OpTable BuildOpTable(const proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_OP_TABLE_H_
