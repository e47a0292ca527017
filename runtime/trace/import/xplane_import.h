// Reads the .xplane.pb files of the profilers of TensorFlow 2 and JAX.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_XPLANE_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_XPLANE_IMPORT_H_

#include <string_view>

#include "absl/status/status.h"
#include "runtime/trace/import/profile_events.h"

namespace stepscope {

// Adds the events of one host, whose name is `file_stem` unless the file has a
// name for it.
absl::Status ReadXSpace(std::string_view bytes, std::string_view file_stem,
                        ProfileEvents& profile);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_XPLANE_IMPORT_H_
