// The tensors that cross from one device to another in a run's step.

#ifndef STEPSCOPE_GUI_MODELS_TRANSFERS_H_
#define STEPSCOPE_GUI_MODELS_TRANSFERS_H_

#include <optional>
#include <vector>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

bool IsTransfer(const QString& op);

// Returns the tensor as it was before it crossed devices.
NodeInput BeforeTransfer(const RunAnalysis& run, NodeInput input);

struct Crossing {
  NodeInput tensor;
  // An index into RunAnalysis::devices.
  int to_device = 0;
  // 0 if unknown.
  int64_t bytes = 0;
  // The time of its copies in one step. Absent if the trace has none, as
  // between two CPU devices, which share their memory.
  std::optional<double> time_us;
};

// Each tensor is listed once for each device that it goes to. The longest copy
// comes first, and then the largest tensor.
std::vector<Crossing> FindCrossings(const RunAnalysis& run);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TRANSFERS_H_
