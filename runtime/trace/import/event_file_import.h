// Reads the run metadata and the graph in one of TensorBoard's event files.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_FILE_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_FILE_IMPORT_H_

#include <string_view>

#include "absl/status/status.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

// Whether the bytes begin with a record's length and its checksum.
bool IsEventFile(std::string_view head);

// Adds a traced step for each tagged RunMetadata. The last record may be
// incomplete, as in a file that is still being written.
absl::Status ImportEventFile(std::string_view bytes, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_FILE_IMPORT_H_
