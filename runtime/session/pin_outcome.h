// The outcome of `stepscope.pin`, which depends on the devices and the graph.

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

// The devices and the graph that pins are checked against. If either is absent,
// that check is left out.
struct PinTargets {
  PinTargets() = default;
  explicit PinTargets(absl::Span<const Device> own_devices,
                      const Graph* graph = nullptr);

  // The devices' full names.
  std::vector<std::string> devices;
  const Graph* graph = nullptr;
};

// Rewrites the outcome of `stepscope.pin` in `report`, if that field was set.
// The field is honoured if every pin matches a device and a node, and adjusted
// if only some pins do.
void ReportPins(const PassOptions& passes, const PinTargets& targets,
                proto::OptionsReport& report);

// The report of `settings`, for a session of `graph` outside a cluster.
proto::OptionsReport ReportForGraph(const Settings& settings,
                                    const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PIN_OUTCOME_H_
