// A run's findings, and a search's trials, as text.

#ifndef STEPSCOPE_TOOLS_CLI_ADVICE_REPORT_H_
#define STEPSCOPE_TOOLS_CLI_ADVICE_REPORT_H_

#include <string>

#include "proto/stepscope/run.pb.h"
#include "proto/stepscope/tuning.pb.h"
#include "runtime/profile/analysis/activity.h"

namespace stepscope {

// A section of the run's report. Empty for a run without traces or findings.
std::string AdviceReport(const proto::Run& run, const Activity& activity);

// `file` is where the config was written, if anywhere.
std::string TuningReport(const proto::TuneResult& result,
                         const std::string& file);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_ADVICE_REPORT_H_
