// Sees an old-style loop as a While. A frame's body holds the condition, the
// iteration and the exits all at once, and its Switch nodes choose among them.
// Walking it with the predicate forced gives each part by itself.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FRAME_LOOP_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FRAME_LOOP_H_

#include <optional>
#include <vector>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct FrameLoop {
  // Returns nothing unless each tensor that enters only once meets one back
  // edge in a Merge, and one predicate switches them all.
  static std::optional<FrameLoop> Of(const StepNode& frame,
                                     const StepGraph& body);

  // `ports` has a tensor for each input of the frame. Feeds returns the body's
  // feeds, and Next the ports of the next iteration, given the body's fetches.
  std::vector<Tensor> Feeds(std::vector<Tensor> ports) const;
  std::vector<Tensor> Next(std::vector<Tensor> ports,
                           absl::Span<const Tensor> fetches) const;

  // For each back edge, the frame's input that it takes the place of.
  std::vector<int> inputs;
  // The Switch nodes that the loop's predicate steers.
  std::vector<NodeId> switches;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FRAME_LOOP_H_
