// Finds shapes for inputs by trying them. A wrong shape is cheap to try,
// because the step ends at the first op that disagrees.

#ifndef STEPSCOPE_RUNTIME_RUNNER_SHAPE_SEARCH_H_
#define STEPSCOPE_RUNTIME_RUNNER_SHAPE_SEARCH_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/tensor.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {

inline constexpr int kMaxShapeTrials = 2000;

struct OpenInput {
  Endpoint tensor;
  // The shapes, in the order in which to try them. The list is never empty.
  std::vector<Shape> candidates;
};

// Runs a step with one shape for each open input, and returns its fetches.
using TrialStep = absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(
    absl::Span<const Shape>)>;

// Returns the first shapes with which no fetch is empty or, failing that, the
// shapes with which the fewest fetches are empty. The error names --shape, and
// quotes the trial that got furthest through `step_nodes`, which lists
// producers first. A trial that is cancelled or times out, or that would fail
// with any shapes, ends the search with its own error.
absl::StatusOr<std::vector<Shape>> SearchShapes(
    const TypedGraph& typed, absl::Span<const NodeId> step_nodes,
    absl::Span<const OpenInput> inputs, TrialStep trial);

// Returns a flag such as "--shape image=1,224,224,3".
std::string ShapeFlag(std::string_view input, const Shape& shape);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_SHAPE_SEARCH_H_
