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

// As ops/channel_steps.h describes them.
struct ChannelSteps {
  std::string steps;
  std::vector<float> operands;

  void Append(const ChannelSteps& more);
};

// What `node` does to `x`, a float32 tensor of known rank with `channels` on
// its last axes, if it is such steps and keeps the shape. They round as the
// node does.
std::optional<ChannelSteps> ReadChannelSteps(const StepGraph& graph,
                                             const StepNode& node, Endpoint x,
                                             int64_t channels);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_READ_CHANNEL_STEPS_H_
