// What the pins of `stepscope.pin` apply to.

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

// The pin of the longest scope around `node`, or null.
const Pins::value_type* FindPin(const Pins& pins, std::string_view node);

// The pins whose device is one of `devices`.
Pins PinsToDevices(Pins pins, absl::Span<const DeviceName> devices);

// The scopes of the pins that FindPin gives for some node of `graph`. That
// includes the nodes of calls, branches and loops, by their names in a plan.
std::set<std::string> ScopesWithNodes(const Pins& pins, const Graph& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PINS_H_
