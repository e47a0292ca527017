// The simulated accelerator's CUDA graphs. A replay runs the nodes in an order
// that respects only their edges, so that a missing edge gives a wrong result.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_GRAPH_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_GRAPH_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/accelerator.h"
#include "runtime/devices/work/work.h"

namespace stepscope {

// Immutable. It has its own copy of the work.
class SimulatedGraph {
 public:
  // What a replay asks of its stream.
  class Runner {
   public:
    // No two pieces of work in a process have the same id.
    virtual void Run(const Work& work, uint64_t id) = 0;
    // Returns the little-endian integer at an address on the GPU.
    virtual uint32_t Read(const void* address, int bytes) = 0;

   protected:
    ~Runner() = default;
  };

  // `check` may refuse a node, at any depth.
  static absl::StatusOr<SimulatedGraph> Create(
      absl::Span<const GraphNode> nodes,
      absl::FunctionRef<absl::Status(const GraphNode&)> check);

  // Of the nodes that are ready, an odd seed always runs the last, which is the
  // least like the order of the list. An even seed chooses at random.
  void Replay(Runner& runner, uint32_t seed) const;

  // Returns the ids of the work of each outermost node.
  std::vector<std::vector<uint64_t>> Ids() const;

 private:
  struct Node {
    GraphNode::Kind kind;
    Work work;
    uint64_t id;
    const void* condition;
    std::vector<SimulatedGraph> bodies;
    int predecessors;
    std::vector<int> successors;
  };

  static void Run(const Node& node, Runner& runner, uint32_t seed);

  std::vector<Node> nodes_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_GRAPH_H_
