// Tells the scheduler which kernels keep every core busy by themselves.

#ifndef STEPSCOPE_RUNTIME_CORE_WIDE_JOBS_H_
#define STEPSCOPE_RUNTIME_CORE_WIDE_JOBS_H_

#include <cstdint>

namespace stepscope {

// Returns how many jobs the calling thread has split over all usable cores so
// far. If the count rises during a kernel, that kernel used every core.
int64_t WideJobsOfThisThread();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_WIDE_JOBS_H_
