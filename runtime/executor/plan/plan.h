// A step as a flat array of instructions over numbered slots. Immutable, so any
// number of steps may run it at once.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_PLAN_PLAN_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_PLAN_PLAN_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/executor/plan/lowering.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct Instruction {
  std::unique_ptr<const Kernel> kernel;
  // The same kernel, if it may wait.
  const AsyncKernel* async_kernel = nullptr;
  absl::Span<const int32_t> input_slots;
  int32_t first_output_slot = 0;
  int32_t num_outputs = 0;
  // The instructions that wait for this one, each once.
  absl::Span<const int32_t> successors;
  int32_t num_predecessors = 0;
  // Those of them that it waits for without reading them.
  absl::Span<const int32_t> control_inputs;
  bool accepts_dead_inputs = false;
  // Whether another task waits to hear from it, even if it is dead.
  bool always_runs = false;
  // Its time is that of the nodes in its bodies, so a trace shows those
  // instead.
  bool has_bodies = false;
  // A trace shows the arrival of its tensor instead.
  bool is_transfer = false;
  // In Plan::graph().
  NodeId node = 0;
};

class Plan {
 public:
  // The plans of the nodes' bodies, which outlive this one.
  using Subplans = absl::flat_hash_map<NodeId, std::vector<const Subplan*>>;

  // Makes the kernels. An error names the node.
  static absl::StatusOr<std::unique_ptr<const Plan>> Create(
      StepGraph graph, const KernelHost* host, const Subplans& subplans,
      const LoweringTarget& target = {}, bool is_body = false);

  // For messages and reports. Running needs only what follows.
  const StepGraph& graph() const { return graph_; }

  // In an order that one thread can follow. Feeds and constants have none.
  absl::Span<const Instruction> instructions() const { return instructions_; }
  bool has_async_kernels() const { return has_async_kernels_; }

  // Every output of every node has a slot.
  int32_t SlotOf(Endpoint tensor) const {
    return first_slots_[tensor.node] + tensor.port;
  }
  int32_t num_slots() const { return static_cast<int32_t>(readers_.size()); }

  // How often each slot is read in a step. A fetch or a constant counts one
  // read that never happens, which keeps it from being freed or overwritten.
  absl::Span<const int32_t> readers() const { return readers_; }

 private:
  explicit Plan(StepGraph graph) : graph_(std::move(graph)) {}

  void NumberSlots();
  absl::Status MakeInstructions(const Lowering& lowering,
                                const KernelHost* host,
                                const Subplans& subplans);
  void LinkInstructions();

  const StepGraph graph_;
  std::vector<Instruction> instructions_;
  bool has_async_kernels_ = false;
  std::vector<int32_t> first_slots_;
  std::vector<int32_t> readers_;
  // What the instructions' spans point into.
  std::vector<int32_t> input_slots_;
  std::vector<int32_t> successors_;
  std::vector<int32_t> control_inputs_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_PLAN_PLAN_H_
