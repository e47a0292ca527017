// A run as a file: whole, as a page, or in part for other programs.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_RUN_EXPORT_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_RUN_EXPORT_H_

#include <string>

#include "absl/status/statusor.h"

namespace stepscope {

namespace proto {
class Run;
}  // namespace proto

enum class ExportFormat {
  // Every traced step, for Perfetto and chrome://tracing.
  kChrome,
  // One step, in binary.
  kRunMetadata,
  // The op table, a row for each node.
  kCsv,
  // The whole run, for `import`. Only the second has fed and fetched values.
  kRun,
  kRunWithValues,
  // One page, for people.
  kHtml,
};

// `step` counts from 1 and narrows the first two formats to one traced step.
// With 0, RunMetadata is of the step with the median time.
absl::StatusOr<std::string> ExportRun(const proto::Run& run,
                                      ExportFormat format, int step = 0);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_RUN_EXPORT_H_
