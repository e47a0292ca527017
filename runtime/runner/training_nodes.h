// Tells the part of a graph that trains a model from the model itself.

#ifndef STEPSCOPE_RUNTIME_RUNNER_TRAINING_NODES_H_
#define STEPSCOPE_RUNTIME_RUNNER_TRAINING_NODES_H_

#include <optional>
#include <vector>

#include "runtime/runner/typed_graph.h"

namespace stepscope {

// Marks the gradients, the updates of variables, the summaries and the loss.
// The loss is whatever depends on a label, which is an input that never meets a
// weight. Returns nothing if the graph has no optimiser.
std::optional<std::vector<bool>> TrainingNodes(const TypedGraph& typed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_TRAINING_NODES_H_
