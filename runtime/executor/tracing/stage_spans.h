// Writes the calls of input pipelines' stages into a traced step.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_STAGE_SPANS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_STAGE_SPANS_H_

#include <string_view>

#include "runtime/executor/tracing/trace_buffers.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope {

// Adds a node for each stage, after the plan's nodes, and a lane for each
// thread that ran stages. A call that began before the step is cut at the
// step's start.
void AddStageCalls(const TraceBuffers& recorded, std::string_view device,
                   TraceBuilder& builder);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_STAGE_SPANS_H_
