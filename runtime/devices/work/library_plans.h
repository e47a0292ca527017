// The library calls of a compiled program. Unlike those of library_calls.h,
// each has several algorithms to choose from, and is checked before it is used.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_PLANS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_PLANS_H_

#include <variant>

#include "runtime/devices/work/library_calls.h"

namespace stepscope {

struct LibraryPlan {
  std::variant<MatMulCall> what;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_PLANS_H_
