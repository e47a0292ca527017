// Decides which nodes a pin applies to. A pin (the option `stepscope.pin`) puts
// a node, or every node of a name scope, on a device.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PINS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PINS_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "runtime/graph/device_name.h"
#include "runtime/graph/graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

using Pins = decltype(PassOptions::pins);

// Returns the pin of the longest scope around `node`, or null. For "a/b/c", a
// pin of "a/b" wins over a pin of "a".
const Pins::value_type* FindPin(const Pins& pins, std::string_view node);

// Returns the pins whose device is among `devices`.
Pins PinsToDevices(Pins pins, absl::Span<const DeviceName> devices);

// Returns the scope of each pin that applies to at least one node of `graph`.
// Nodes inside calls, branches and loops count, under the names that they have
// in a plan.
std::set<std::string> ScopesWithNodes(const Pins& pins, const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PINS_H_
