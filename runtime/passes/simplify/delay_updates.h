// A variable that is updated while a reader still holds its old value has to be
// copied. In a training step that reader is usually the gradient of the layer's
// input. So an update on a CPU waits for each such reader that needs nothing
// more than the update itself does.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_DELAY_UPDATES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_DELAY_UPDATES_H_

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

void DelayUpdates(absl::Span<const Device> devices, StepGraph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_DELAY_UPDATES_H_
