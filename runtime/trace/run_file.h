// The file of `stepscope export --format run`: a line that names the format and
// its version, and then a Run, serialized and compressed with zlib.

#ifndef STEPSCOPE_RUNTIME_TRACE_RUN_FILE_H_
#define STEPSCOPE_RUNTIME_TRACE_RUN_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

bool IsRunFile(std::string_view head);

// Unless `keeps_values` is set, this leaves out all that shows what was fed,
// fetched or watched.
std::string SerializeRunFile(proto::Run run, bool keeps_values);

// Fails if the run is damaged, or if it unpacks to more than `limit` bytes.
absl::Status ParseRunFile(std::string_view bytes, int64_t limit,
                          proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_RUN_FILE_H_
