// Builds the function that a SymbolicGradient node calls.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_DIFFERENTIATE_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_DIFFERENTIATE_H_

#include "absl/status/statusor.h"
#include "runtime/graph/function.h"

namespace stepscope {

// The result takes the arguments of `function`, and then a gradient for each of
// its outputs. It returns a gradient for each argument, of the dtypes
// `gradient_types`. An argument that no output depends on gets zeros.
absl::StatusOr<Function> Differentiate(const Graph& graph,
                                       const Function& function,
                                       absl::Span<const DType> gradient_types);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_DIFFERENTIATE_H_
