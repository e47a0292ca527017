// What the compiled programs of a traced step did for each listed node.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_COMPILED_NODES_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_COMPILED_NODES_H_

#include <vector>

#include "runtime/executor/tracing/compiled_work.h"
#include "runtime/executor/tracing/listing.h"

namespace stepscope {

struct CompiledNode {
  // The position of the node whose kernel did this node's work, or -1.
  NodeId host = -1;
  // The work of the node's own kernels in the whole step, which includes that
  // of the nodes that it hosts.
  Cost work;
  // One host of each program has the memory that the program keeps.
  int64_t kept_bytes = 0;
  // When the node's own kernels or copies were queued.
  std::vector<int64_t> launch_nanos;
};

// Returns an entry for each position of the listing.
std::vector<CompiledNode> CompiledNodes(const Listing& listing,
                                        const CompiledLaunches& launches);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_COMPILED_NODES_H_
