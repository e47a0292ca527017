// The shapes worth trying for an input whose shape the graph leaves open.

#ifndef STEPSCOPE_RUNTIME_RUNNER_SHAPE_CANDIDATES_H_
#define STEPSCOPE_RUNTIME_RUNNER_SHAPE_CANDIDATES_H_

#include <cstdint>
#include <vector>

#include "runtime/runner/typed_graph.h"

namespace stepscope {

// A guess stays below this, unless the known dimensions alone are larger.
inline constexpr int64_t kMaxGuessedElements = int64_t{1} << 22;

// Fully known shapes that agree with `known`, the most likely first; at least
// one, and at most a few hundred. Channel counts come from the weights nearest
// downstream of `input`, and other sizes from a short list of usual ones.
std::vector<Shape> CandidateShapes(const TypedGraph& typed, Endpoint input,
                                   const Shape& known, int64_t batch);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_SHAPE_CANDIDATES_H_
