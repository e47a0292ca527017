// A plan as TensorFlow shows one: a GraphDef for each device that it uses.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PARTITION_GRAPHS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PARTITION_GRAPHS_H_

#include "runtime/devices/device.h"
#include "runtime/executor/tracing/listing.h"

namespace tensorflow {
class RunMetadata;
}  // namespace tensorflow

namespace stepscope {

// Feeds are _Arg nodes and fetches _Retval nodes. A constant above 64 KiB has
// its dtype and shape, but no elements. `with_shapes` adds _output_shapes.
void AddPartitionGraphs(const Listing& listing,
                        absl::Span<const Device> devices, bool with_shapes,
                        tensorflow::RunMetadata& metadata);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PARTITION_GRAPHS_H_
