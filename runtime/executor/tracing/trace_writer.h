// Turns what a step recorded into a step of the trace store. The nodes of
// branches and loop bodies are listed among the others.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_WRITER_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_WRITER_H_

#include <vector>

#include "runtime/devices/device.h"
#include "runtime/executor/tracing/listing.h"
#include "runtime/executor/tracing/peak_rates.h"

namespace stepscope {

namespace proto {
class Trace;
}

// Appends one step to `store`. The step must have succeeded. The nodes of its
// graph are the listing's, in the same order. Returns the work of each node,
// summed over its calls.
std::vector<Cost> AddTracedStep(const Listing& listing,
                                const TraceBuffers& recorded,
                                absl::Span<const Device> devices,
                                const PeakRates& peaks, proto::Trace& store);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_WRITER_H_
