// Guesses what a node's outputs will be, in order to estimate its time. This
// goes further than shape inference, because a wrong guess does no harm: it
// trusts a variable's declared shape, and takes one iteration of a loop to
// stand for all of them.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_TENSOR_GUESS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_TENSOR_GUESS_H_

#include <vector>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

struct TensorGuess {
  // `tensor` may be on any device.
  static TensorGuess Of(const Tensor& tensor);

  Shape shape = Shape::UnknownRank();
  // Only a small tensor has a value here, such as a shape or a counter.
  Tensor value;
  // For a variable's handle, the shape of its value. For a list, the shape and
  // the number of its elements.
  Shape element = Shape::UnknownRank();
  int64_t length = kUnknownDim;
  // Whether the tensor will be folded, and so costs nothing during a step.
  bool is_constant = false;
  // Whether the tensor lies on the untaken side of a Switch.
  bool is_dead = false;
};

struct NodeGuess {
  std::vector<TensorGuess> outputs;
  // Whether all shapes are known and fit together, as the op's cost function
  // requires.
  bool is_exact = false;
};

// `node` must be a kernel. The outputs of a node with bodies stay unknown.
NodeGuess GuessOutputs(const StepNode& node,
                       absl::Span<const TensorGuess* const> inputs,
                       const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_TENSOR_GUESS_H_
