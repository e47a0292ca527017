// What to fetch when the user names nothing.

#ifndef STEPSCOPE_RUNTIME_RUNNER_DEFAULT_OUTPUTS_H_
#define STEPSCOPE_RUNTIME_RUNNER_DEFAULT_OUTPUTS_H_

#include <vector>

#include "runtime/runner/typed_graph.h"

namespace stepscope {

// Returns the outputs of the chosen signature, if the model has signatures.
// Otherwise it returns the outputs of the nodes that nothing reads or waits
// for, in the graph's order. It leaves out what no user would call a result:
// unused constants and inputs, and the nodes that train, save, initialise,
// assert or summarise.
std::vector<Endpoint> DefaultOutputs(const TypedGraph& typed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_DEFAULT_OUTPUTS_H_
