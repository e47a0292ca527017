// Recognises nodes that scale or shift each channel by constants, such as a
// bias or a batch norm at inference.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_READ_CHANNEL_STEPS_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_READ_CHANNEL_STEPS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The fields mean what they do in the Epilogue of ops/contraction.h.
struct ChannelSteps {
  void Append(const ChannelSteps& more);

  // `sum_type` is float32 or float64, and holds each operand exactly.
  Tensor OperandsAs(DType sum_type) const;

  std::string steps;
  std::vector<double> operands;
  uint32_t unrounded_steps = 0;
};

// Returns the steps that `node` applies to `x`, or nothing if the node does
// something else or changes the shape. `x` is a float tensor of known rank
// whose last axes hold `channels` elements. The steps round as the node does.
std::optional<ChannelSteps> ReadChannelSteps(const StepGraph& graph,
                                             const StepNode& node, Endpoint x,
                                             int64_t channels);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_READ_CHANNEL_STEPS_H_
