// Goes through a plan as a step would, but on symbolic tensors, and so adds the
// plan's work to a program. Any tensor of the walk is symbolic, known in main
// memory, or dead.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_WALKER_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_WALKER_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "runtime/executor/executor.h"
#include "runtime/executor/regions/lower/node_form.h"
#include "runtime/executor/regions/lower/step_state.h"

namespace stepscope {

// The most nodes that one graph may run while it is lowered, with every
// iteration of its loops counted.
inline constexpr int64_t kMaxLoweredNodes = 500'000;

using Tensors = std::vector<Tensor>;
using Bodies = absl::Span<const std::shared_ptr<const Executor>>;

// The predicate of an old-style loop, during one walk of its body.
struct LoopPredicate {
  // The nodes that it steers.
  absl::Span<const NodeId> switches;
  // If this is set, they obey it in place of the predicate.
  std::optional<bool> forced;
  // The walk stores the predicate here.
  Tensor computed;
};

class GraphWalker {
 public:
  GraphWalker(MatMulPrecision precision, const StepResources& resources);

  // Returns the plan's fetches. An error names the node.
  absl::StatusOr<Tensors> Walk(const Executor& executor,
                               absl::Span<const Tensor> feeds,
                               LoopPredicate* predicate = nullptr);

  SymbolicTensors& tensors() { return tensors_; }
  StepState& state() { return state_; }
  const StepResources& resources() const { return resources_; }

 private:
  // What is kept of a node, which a loop meets again.
  struct Prepared {
    NodeForm form;
    std::unique_ptr<Kernel> cpu_kernel;
    // The outputs of a stateless node without inputs.
    Tensors constants;
  };

  absl::StatusOr<Tensors> LowerNode(const Executor& executor,
                                    const Instruction& instruction,
                                    Tensors inputs);
  absl::StatusOr<Tensors> LowerComputation(const StepNode& node,
                                           Prepared& prepared, Tensors inputs);
  absl::StatusOr<Tensors> AddToProgram(const StepNode& node, Prepared& prepared,
                                       const Tensors& inputs,
                                       absl::Span<const Shape> shapes);
  absl::StatusOr<Tensors> RunSharedKernel(const StepNode& node,
                                          Prepared& prepared,
                                          const Tensors& inputs,
                                          Allocator& allocator);
  absl::Status AddPreviews(const StepNode& node, Prepared& prepared,
                           const Tensors& inputs, Tensors& outputs);
  absl::StatusOr<Tensors> ReadAndRun(const StepNode& node, Prepared& prepared,
                                     Tensors inputs);
  absl::StatusOr<Tensors> RunCpuKernel(const StepNode& node, Prepared& prepared,
                                       const Tensors& inputs,
                                       const StepResources& resources);
  absl::StatusOr<Tensor> ConstantOf(const StepNode& node);

  const MatMulPrecision precision_;
  const StepResources resources_;
  SymbolicTensors tensors_;
  StepState state_;
  absl::node_hash_map<const StepNode*, Prepared> prepared_;
  int64_t num_nodes_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_WALKER_H_
