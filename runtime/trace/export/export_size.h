// Says how large a step would be as RunMetadata, without making that message.
// An export repeats a node's name and inputs for each of its spans, so it can
// be thousands of times as large as the trace.

#ifndef STEPSCOPE_RUNTIME_TRACE_EXPORT_EXPORT_SIZE_H_
#define STEPSCOPE_RUNTIME_TRACE_EXPORT_EXPORT_SIZE_H_

#include <cstdint>

#include "proto/stepscope/trace.pb.h"

namespace stepscope {

// Estimates the bytes of the step's serialized StepStats. The time that this
// takes grows only with the size of the trace.
int64_t EstimateStepStatsBytes(const proto::Trace& trace,
                               const proto::TraceStep& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_EXPORT_EXPORT_SIZE_H_
