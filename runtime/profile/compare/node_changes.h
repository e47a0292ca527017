// What became of each node from one run to another. The runs may have fused
// different nodes, so nodes are matched by the user's names: kernels that stand
// for a common node are totalled together on both sides.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_NODE_CHANGES_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_NODE_CHANGES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/profile/analysis/op_table.h"

namespace stepscope {

struct TimeChange {
  double change_us() const { return second_us - first_us; }

  // "3", or "3 to 1" if the number changed.
  std::string KernelsText() const;

  // A node, an op type or a name scope. A group of matched kernels is named
  // after its costliest kernel.
  std::string name;
  // Empty unless `name` is a node.
  std::string op;
  double first_us = 0;
  double second_us = 0;
  // How many kernels ran under this name in each run.
  int64_t first_kernels = 0;
  int64_t second_kernels = 0;
};

struct MovedNode {
  std::string name;
  std::string op;
  // Such as "CPU:0".
  std::string first_device;
  std::string second_device;
};

struct NodeChanges {
  // These three lists have the largest change first.
  std::vector<TimeChange> nodes;
  std::vector<TimeChange> ops;
  std::vector<TimeChange> scopes;
  // Sorted by name.
  std::vector<MovedNode> moved;
};

NodeChanges CompareNodes(const OpTable& first, const OpTable& second);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_NODE_CHANGES_H_
