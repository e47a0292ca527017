// A run as text: its step time, what went in and out, and where the time went.

#ifndef STEPSCOPE_TOOLS_CLI_RUN_REPORT_H_
#define STEPSCOPE_TOOLS_CLI_RUN_REPORT_H_

#include <string>
#include <vector>

#include "proto/stepscope/run.pb.h"
#include "tools/cli/table.h"

namespace stepscope {

// Leaves out the sections that the run has nothing for. See printer.h for
// `files` and `top`.
std::string RunReport(const proto::Run& run,
                      const std::vector<std::string>& files, int top);

size_t RowsToShow(size_t rows, int top);

// Returns the title "Top WHAT". If some rows are left out, the title also gives
// `shown` and `rows`.
std::string TopTitle(std::string_view what, size_t shown, size_t rows);

// Formats the options report. The reason for an honoured field is shown only
// with `every_reason`.
Table OutcomeTable(const proto::OptionsReport& report, bool every_reason);

// "x:0", or "image (x:0)" if a signature has a key for it.
std::string TensorTitle(const proto::TensorSpec& tensor);

// The model's name, and the run's own if it has one.
std::string RunTitle(const proto::RunSummary& run);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_RUN_REPORT_H_
