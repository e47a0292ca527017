// Reads a Chrome trace: a timeline of TensorFlow 1 or of ours, or a profile.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_IMPORT_H_

#include <string_view>

#include "absl/status/status.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

// Adds steps to the run's trace. A new step begins where a device runs _SOURCE
// again, or where an event's `step` argument changes.
absl::Status ImportChromeTrace(std::string_view json, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_IMPORT_H_
