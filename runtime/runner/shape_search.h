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
  // In the order to try them; at least one.
  std::vector<Shape> candidates;
};

// Runs a step with one shape for each open input, and returns its fetches.
using TrialStep = absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(
    absl::Span<const Shape>)>;

// The first shapes with which no fetch is empty or, failing that, those with
// which most are not. The error names --shape, and quotes the trial that got
// furthest through `step_nodes`, which has producers first. A trial that is
// cancelled or times out, or that fails whatever the shapes are, ends the
// search with its own error.
absl::StatusOr<std::vector<Shape>> SearchShapes(
    const TypedGraph& typed, absl::Span<const NodeId> step_nodes,
    absl::Span<const OpenInput> inputs, TrialStep trial);

// "--shape image=1,224,224,3".
std::string ShapeFlag(std::string_view input, const Shape& shape);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_SHAPE_SEARCH_H_
