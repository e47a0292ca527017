// Decides which of the CPU's float32 convolutions, matrix products and poolings
// run on our own kernels, and which on oneDNN.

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
