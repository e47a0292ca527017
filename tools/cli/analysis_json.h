// The JSON of findings, comparisons, predictions and searches. Scripts depend
// on these keys (docs/cli.md): add to them, but change none.

#ifndef STEPSCOPE_TOOLS_CLI_ANALYSIS_JSON_H_
#define STEPSCOPE_TOOLS_CLI_ANALYSIS_JSON_H_

#include <vector>

#include "nlohmann/json.hpp"
#include "proto/stepscope/tuning.pb.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/analysis/breakdown.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/compare/batch_sweep.h"
#include "runtime/profile/compare/comparison.h"

namespace stepscope {

using Json = nlohmann::ordered_json;

Json FindingsJson(const std::vector<Finding>& findings);
Json BreakdownJson(const Breakdown& breakdown);
Json SweepJson(const std::vector<BatchResult>& results);
Json ComparisonJson(const Comparison& comparison);
Json PredictionsJson(int64_t run_id,
                     const std::vector<Prediction>& predictions);
Json TuningJson(const proto::TuneResult& result);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_ANALYSIS_JSON_H_
