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
  // This points at `kernel` if that is asynchronous, and is null otherwise.
  const AsyncKernel* async_kernel = nullptr;
  absl::Span<const int32_t> input_slots;
  int32_t first_output_slot = 0;
  int32_t num_outputs = 0;
  // The instructions that wait for this one, each once.
  absl::Span<const int32_t> successors;
  int32_t num_predecessors = 0;
  // The predecessors that this instruction waits for but does not read.
  absl::Span<const int32_t> control_inputs;
  bool accepts_dead_inputs = false;
  // The instruction runs even on dead inputs, because another task waits for
  // it.
  bool always_runs = false;
  // The instruction is a loop or a branch. A trace shows the nodes of its
  // bodies in its place, since its time is theirs.
  bool has_bodies = false;
  // The instruction sends or receives between tasks. A trace shows the tensor's
  // arrival in its place.
  bool is_transfer = false;
  // The instruction's node in Plan::graph().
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

  // The graph serves messages and reports. A step runs from the arrays below.
  const StepGraph& graph() const { return graph_; }

  // The instructions are in an order that a single thread can follow. Feeds and
  // constants have no instruction.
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
