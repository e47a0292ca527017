// Tells the part of a graph that trains a model from the model itself.

#ifndef STEPSCOPE_RUNTIME_RUNNER_TRAINING_NODES_H_
#define STEPSCOPE_RUNTIME_RUNNER_TRAINING_NODES_H_

#include <optional>
#include <vector>

#include "runtime/runner/typed_graph.h"

namespace stepscope {

struct Training {
  // The gradients, the updates of variables and the summaries.
  std::vector<bool> backward;
  // Those, and the losses and metrics. They are whatever depends on a label,
  // which is an input that never meets a weight, or lies in a scope that Keras
  // or TFLearn keeps for them.
  std::vector<bool> all;
};

// Returns nothing if the graph does not update variables by their gradients.
std::optional<Training> TrainingNodes(const TypedGraph& typed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_TRAINING_NODES_H_
