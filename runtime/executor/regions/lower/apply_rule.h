// Lowers one node by its rule; see kernels/gpu/lowering/rule.h.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_APPLY_RULE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_APPLY_RULE_H_

#include <vector>

#include "runtime/executor/regions/lower/step_state.h"
#include "runtime/kernels/gpu/lowering/rule.h"

namespace stepscope {

// Checks the inputs with the op's shape function, which sees the elements of
// those in main memory. The shapes that it returns may be partly unknown.
absl::StatusOr<std::vector<Shape>> OutputShapes(
    const StepNode& node, absl::Span<const Tensor> inputs);

// `shapes` come from OutputShapes. An output that the rule leaves unset has no
// value.
absl::StatusOr<std::vector<Tensor>> ApplyRule(Rule rule, const StepNode& node,
                                              absl::Span<const Tensor> inputs,
                                              absl::Span<const Shape> shapes,
                                              MatMulPrecision precision,
                                              SymbolicTensors& tensors,
                                              StepState& state);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_APPLY_RULE_H_
