// Which tensors a step held at each moment. A tensor lives from the start of
// the call that made it to the end of the last call that read it, and tensors
// that share memory count once. What kernels keep for themselves, such as
// packed weights, is not in a trace's outputs and so not here.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_MEMORY_USE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_MEMORY_USE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/profile/analysis/activity.h"

namespace stepscope {

struct MemoryBlock {
  // In place of a port.
  static constexpr int kScratch = -1;

  int64_t bytes = 0;
  // It is alive from the first up to, but not at, the second.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // The output that it first held. Into Activity::nodes.
  int node = 0;
  int port = 0;
  // The longest time between two calls that used it.
  int64_t idle_begin_ns = 0;
  int64_t idle_end_ns = 0;
};

struct MemorySample {
  int64_t time_ns = 0;
  // Until the next sample.
  int64_t bytes = 0;
};

struct AllocatorUse {
  std::string name;
  std::vector<MemoryBlock> blocks;
  // By time.
  std::vector<MemorySample> samples;
  // The first of the largest.
  MemorySample peak;
};

// The highest peak first. Empty if the trace has no tensor sizes.
std::vector<AllocatorUse> TraceMemory(const Activity& activity,
                                      const StepActivity& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_MEMORY_USE_H_
