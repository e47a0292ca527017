// The shapes worth trying for an input whose shape the graph leaves open.

#ifndef STEPSCOPE_RUNTIME_RUNNER_SHAPE_CANDIDATES_H_
#define STEPSCOPE_RUNTIME_RUNNER_SHAPE_CANDIDATES_H_

#include <cstdint>
#include <vector>

#include "runtime/runner/typed_graph.h"

namespace stepscope {

// A guessed shape has fewer elements than this, unless its known dimensions
// alone are larger.
inline constexpr int64_t kMaxGuessedElements = int64_t{1} << 22;

// Returns between one and a few hundred fully known shapes that agree with
// `known`, the most likely first. Channel counts come from the weights nearest
// downstream of `input`, and other sizes from a short list of usual sizes.
std::vector<Shape> CandidateShapes(const TypedGraph& typed, Endpoint input,
                                   const Shape& known, int64_t batch);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_SHAPE_CANDIDATES_H_
