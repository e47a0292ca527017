// Small graphs that take each of the GPU compiler's paths, for `stepscope
// doctor`.

#ifndef STEPSCOPE_RUNTIME_SESSION_DOCTOR_GRAPH_CASES_H_
#define STEPSCOPE_RUNTIME_SESSION_DOCTOR_GRAPH_CASES_H_

#include <vector>

#include "runtime/session/doctor/case_builder.h"

namespace stepscope {

std::vector<GraphCase> GraphCases();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_DOCTOR_GRAPH_CASES_H_
