// Formats a comparison of two runs, or the predictions for a run, as text.

#ifndef STEPSCOPE_TOOLS_CLI_COMPARISON_REPORT_H_
#define STEPSCOPE_TOOLS_CLI_COMPARISON_REPORT_H_

#include <string>
#include <vector>

#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/compare/batch_sweep.h"
#include "runtime/profile/compare/comparison.h"

namespace stepscope {

// See printer.h for `top`.
std::string ComparisonReport(const Comparison& comparison, int top);

std::string PredictionReport(int64_t run_id,
                             const std::vector<Prediction>& predictions);

std::string SweepReport(const std::vector<BatchResult>& results);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_COMPARISON_REPORT_H_
