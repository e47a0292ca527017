// Decides which of the CPU's float32 convolutions, matmuls and max poolings run
// on the tiled kernels. The others stay on oneDNN, with bfloat16 operands if
// the options ask for them.

#ifndef STEPSCOPE_RUNTIME_PASSES_PRECISION_CHOOSE_METHODS_H_
#define STEPSCOPE_RUNTIME_PASSES_PRECISION_CHOOSE_METHODS_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

void ChooseMethods(const PassOptions& options, absl::Span<const Device> devices,
                   StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PRECISION_CHOOSE_METHODS_H_
