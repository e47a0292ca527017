// Which passes run, from OptimizerOptions, the rewriter's toggles and our own
// switches.

#ifndef STEPSCOPE_RUNTIME_SESSION_PASS_SETTINGS_H_
#define STEPSCOPE_RUNTIME_SESSION_PASS_SETTINGS_H_

#include "absl/status/status.h"
#include "runtime/passes/pass_options.h"
#include "runtime/session/option_outcomes.h"

namespace stepscope {

// Does not change the fields of `passes` that concern soft placement and pruned
// graphs.
absl::Status ResolvePasses(const tensorflow::ConfigProto& config,
                           PassOptions& passes, OptionOutcomes& outcomes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PASS_SETTINGS_H_
