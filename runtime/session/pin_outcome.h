// The outcome on `stepscope.pin`, which depends on the devices and the graph.

#ifndef STEPSCOPE_RUNTIME_SESSION_PIN_OUTCOME_H_
#define STEPSCOPE_RUNTIME_SESSION_PIN_OUTCOME_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/devices/device.h"
#include "runtime/graph/graph.h"
#include "runtime/session/settings.h"

namespace stepscope {

// What the pins are held against. A part that is absent is not checked.
struct PinTargets {
  PinTargets() = default;
  explicit PinTargets(absl::Span<const Device> own_devices,
                      const Graph* graph = nullptr);

  // Whole names.
  std::vector<std::string> devices;
  const Graph* graph = nullptr;
};

// Rewrites the outcome in `report`, if it has one. The pins are honoured only
// if each matches a device and a node, and adjusted if some do.
void ReportPins(const PassOptions& passes, const PinTargets& targets,
                proto::OptionsReport& report);

// The report of `settings`, for a session of `graph` outside a cluster.
proto::OptionsReport ReportForGraph(const Settings& settings,
                                    const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PIN_OUTCOME_H_
