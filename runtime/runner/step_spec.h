// What a user asks of a model: the inputs to give it, and the outputs to get.
// Whatever is left out is worked out or invented.

#ifndef STEPSCOPE_RUNTIME_RUNNER_STEP_SPEC_H_
#define STEPSCOPE_RUNTIME_RUNNER_STEP_SPEC_H_

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/tensor.h"

namespace stepscope {

// An input that the user names. With neither a value nor a shape, the input
// gets seeded random values of a shape that the graph accepts.
struct GivenInput {
  // Any tensor of the graph, with or without ":0", or a signature's key.
  std::string name;
  Tensor value;
  // Asks for seeded random values of this shape.
  std::optional<Shape> random_shape;
  // The file that the value was read from, for messages and the history.
  std::string file_name;
};

struct StepSpec {
  std::vector<GivenInput> inputs;
  // With no fetch and no target, the model's outputs are fetched.
  std::vector<std::string> fetches;
  // Nodes to run for their effects.
  std::vector<std::string> targets;
  // Nodes to run once in each session, after its stored state is restored.
  std::vector<std::string> init_nodes;

  // Makes it an error if the step needs an input that is not given.
  bool refuse_invented_inputs = false;
  // Makes it an error if variables would get their values from an initialiser
  // that `init_nodes` does not name.
  bool refuse_invented_weights = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_STEP_SPEC_H_
