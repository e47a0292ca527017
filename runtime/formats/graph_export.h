// Turns our graph into a GraphDef.

#ifndef STEPSCOPE_RUNTIME_FORMATS_GRAPH_EXPORT_H_
#define STEPSCOPE_RUNTIME_FORMATS_GRAPH_EXPORT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/graph/function.h"

namespace stepscope {

// Returns the serialised message, with these functions as its library. Unless
// `keeps_devices` is set, no node asks for a device.
absl::StatusOr<std::string> GraphDefBytes(
    const Graph& graph,
    absl::Span<const std::shared_ptr<const Function>> functions,
    bool keeps_devices);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_GRAPH_EXPORT_H_
