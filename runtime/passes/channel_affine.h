// Recognises nodes that scale and shift each channel by constants, such as a
// bias or a batch norm at inference, and composes them.

#ifndef STEPSCOPE_RUNTIME_PASSES_CHANNEL_AFFINE_H_
#define STEPSCOPE_RUNTIME_PASSES_CHANNEL_AFFINE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/passes/step_graph.h"

namespace stepscope {

// y[..., c] = x[..., c] * scale[c] + shift[c]
struct ChannelAffine {
  std::vector<double> scale;
  std::vector<double> shift;

  // Changes nothing.
  explicit ChannelAffine(int64_t channels)
      : scale(channels, 1), shift(channels, 0) {}

  // What `node` does to `x`, a float32 tensor of known rank with `channels` on
  // its last axes, if it is of this form and keeps the shape.
  static std::optional<ChannelAffine> Of(const StepGraph& graph,
                                         const StepNode& node, Endpoint x,
                                         int64_t channels);

  ChannelAffine FollowedBy(const ChannelAffine& next) const;

  bool Scales() const;

  // Whether every number is finite as a float32. Folding others would turn
  // infinities into NaNs.
  bool IsFinite() const;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_CHANNEL_AFFINE_H_
