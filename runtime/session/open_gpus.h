// Opens a session's GPUs as its plans come to need them, so that a session
// that stays on the CPU, or on one GPU, takes nothing of the others.

#ifndef STEPSCOPE_RUNTIME_SESSION_OPEN_GPUS_H_
#define STEPSCOPE_RUNTIME_SESSION_OPEN_GPUS_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Opens each GPU that a node of the partitioned step is on.
absl::Status OpenGpusOf(const StepGraph& step,
                        absl::Span<const Device> devices);

// Placement leaves out the GPUs that could not be opened. If their number has
// risen since a step was placed, it is worth placing again.
int CountSkippedGpus(absl::Span<const Device> devices);

// The GPUs that any node of the step, or of its bodies, is on.
std::vector<std::shared_ptr<Gpu>> GpusOf(const StepGraph& step,
                                         absl::Span<const Device> devices);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_OPEN_GPUS_H_
