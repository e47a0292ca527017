// Tells the user of nodes that did not get the device that they ask for.

#ifndef STEPSCOPE_RUNTIME_RUNNER_PLACEMENT_NOTE_H_
#define STEPSCOPE_RUNTIME_RUNNER_PLACEMENT_NOTE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "runtime/devices/device.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// Returns nothing if `devices` can meet the request of each of `step_nodes`. It
// needs no plan report, so it also serves a run that traces no step.
std::optional<std::string> SoftPlacementNote(
    const Graph& graph, absl::Span<const NodeId> step_nodes,
    absl::Span<const Device> devices);

// A sentence for each GPU that the session's plans so far could not open.
std::vector<std::string> SkippedGpuNotes(absl::Span<const Device> devices);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_PLACEMENT_NOTE_H_
