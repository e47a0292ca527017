// Makes a run of a trace that a profiler wrote. The kind of file is told by its
// content, and any of them may be gzipped.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_TRACE_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_TRACE_IMPORT_H_

#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

// The limit applies to the unpacked contents of a gzipped file.
inline constexpr int64_t kMaxTraceFileBytes = int64_t{1} << 30;

// Looks at the file's beginning only. False if it cannot be read. A folder
// counts if it holds a profile and no model.
bool IsTraceFile(const std::filesystem::path& path);

// Reads any of the files that docs/traces.md lists, or the newest profile of a
// folder. An error names the file and the cause.
absl::StatusOr<proto::Run> ImportTrace(const std::filesystem::path& path);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_TRACE_IMPORT_H_
