// A run, or a comparison of two, as one page to attach to a pull request. A
// page has no fed or fetched value.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_RUN_PAGES_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_RUN_PAGES_H_

#include <string>

#include "runtime/profile/compare/comparison.h"

namespace stepscope {

std::string RunPage(const proto::Run& run);

std::string ComparisonPage(ComparedRun first, ComparedRun second,
                           const Comparison& comparison);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_RUN_PAGES_H_
