// Turns a function's name for a tensor, such as "split:output:1", into a port.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_PORTS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_PORTS_H_

#include <optional>

#include "runtime/graph/function.h"

namespace stepscope {

// `tensor` must be an output of a node of the function's body. Returns nothing
// if that node has no such output. The output of an op that we lack is port 0.
std::optional<int32_t> PortOf(const Graph& graph, const Function& function,
                              const FunctionTensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_FUNCTION_PORTS_H_
