// Writes an entry's times, in both of the units that step stats have.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_NODE_TIMES_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_NODE_TIMES_H_

#include <cstdint>

#include "proto/tensorflow/step_stats.pb.h"

namespace stepscope {

inline constexpr int64_t kNanosPerMicro = 1000;

// In Unix nanoseconds.
inline void SetNodeTimes(int64_t scheduled, int64_t start, int64_t duration,
                         tensorflow::NodeExecStats& stats) {
  stats.set_scheduled_nanos(scheduled);
  stats.set_all_start_nanos(start);
  stats.set_op_end_rel_nanos(duration);
  stats.set_all_end_rel_nanos(duration);
  // Rounding both ends, not the duration, keeps a thread's nodes from
  // overlapping.
  const int64_t micros =
      (start + duration) / kNanosPerMicro - start / kNanosPerMicro;
  stats.set_scheduled_micros(scheduled / kNanosPerMicro);
  stats.set_all_start_micros(start / kNanosPerMicro);
  stats.set_op_end_rel_micros(micros);
  stats.set_all_end_rel_micros(micros);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_NODE_TIMES_H_
