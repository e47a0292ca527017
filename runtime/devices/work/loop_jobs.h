// Jobs that let the host stop a loop which runs inside a CUDA graph. The flag
// is written from another stream while the loop runs.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_LOOP_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_LOOP_JOBS_H_

#include "runtime/devices/work/device_array.h"

namespace stepscope {

struct StopFlagJob {
  static constexpr const char* kName = "stop_flag";

  STEPSCOPE_PORTABLE void operator()(int64_t /*index*/) const {
#ifdef __CUDA_ARCH__
    atomicExch(Resolve<int32_t>(flag), value);
#else
    __atomic_store_n(Resolve<int32_t>(flag), value, __ATOMIC_RELAXED);
#endif
  }

  int64_t count = 1;
  const void* flag = nullptr;
  int32_t value = 0;
};

// Copies the bool `wanted` to `condition`, or writes false if the flag is set.
struct LoopConditionJob {
  static constexpr const char* kName = "loop_condition";

  STEPSCOPE_PORTABLE void operator()(int64_t /*index*/) const {
#ifdef __CUDA_ARCH__
    const int32_t stops = atomicAdd(Resolve<int32_t>(flag), 0);
#else
    const int32_t stops =
        __atomic_load_n(Resolve<int32_t>(flag), __ATOMIC_RELAXED);
#endif
    *Resolve<uint8_t>(condition) = stops == 0 && *Resolve<uint8_t>(wanted) != 0;
  }

  int64_t count = 1;
  const void* wanted = nullptr;
  const void* flag = nullptr;
  const void* condition = nullptr;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_LOOP_JOBS_H_
