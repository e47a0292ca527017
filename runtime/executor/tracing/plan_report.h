// Describes a plan that was traced: its nodes, their work, and the reason for
// each decision of the passes.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PLAN_REPORT_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PLAN_REPORT_H_

#include "runtime/devices/device.h"
#include "runtime/executor/tracing/listing.h"

namespace stepscope {

namespace proto {
class PlanReport;
}

// Replaces `report`. `work` is what AddTracedStep returned for `recorded`.
void WritePlanReport(const Listing& listing, const TraceBuffers& recorded,
                     absl::Span<const Device> devices,
                     absl::Span<const Cost> work, proto::PlanReport& report);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PLAN_REPORT_H_
