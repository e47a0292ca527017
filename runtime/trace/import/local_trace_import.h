// Reads the file "local.trace" of the profiler of TensorFlow 1.14 to 2.1.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_LOCAL_TRACE_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_LOCAL_TRACE_IMPORT_H_

#include <string_view>

#include "absl/status/status.h"
#include "runtime/trace/import/profile_events.h"

namespace stepscope {

absl::Status ReadLocalTrace(std::string_view bytes, ProfileEvents& profile);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_LOCAL_TRACE_IMPORT_H_
