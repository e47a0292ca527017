// Which tensors a step held at each moment. A tensor lives from the start of
// the call that made it to the end of the last call that read it, and tensors
// that share memory count once. Feeds, constants and the packed copies of
// constants are there for the whole step. If a profiler
// has recorded each allocation and release, those are the blocks instead.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_MEMORY_USE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_MEMORY_USE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/profile/analysis/activity.h"

namespace stepscope {

struct MemoryBlock {
  // The port of a block that held a kernel's scratch space, and no output.
  static constexpr int kScratch = -1;
  // The port of a block that a compiled GPU program keeps between steps. It has
  // the program's inputs, variables and all that its kernels pass each other.
  static constexpr int kProgram = -2;
  // The port of a block that a profiler recorded without saying what it holds.
  static constexpr int kUnknown = -3;
  // The port of a block with a constant's copies in the layouts of kernels.
  static constexpr int kPacked = -4;

  int64_t bytes = 0;
  // The block is alive from `begin_ns` up to, but not at, `end_ns`.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // The first output that the block held. `node` is a position in
  // Activity::nodes.
  int node = 0;
  int port = 0;
  // The longest gap between two calls that used the block.
  int64_t idle_begin_ns = 0;
  int64_t idle_end_ns = 0;
};

struct MemorySample {
  int64_t time_ns = 0;
  // The bytes in use from this time until the next sample.
  int64_t bytes = 0;
};

struct AllocatorUse {
  std::string name;
  std::vector<MemoryBlock> blocks;
  // Sorted by time.
  std::vector<MemorySample> samples;
  // The earliest sample with the most bytes.
  MemorySample peak;
};

// One entry for each allocator, with the highest peak first. Empty if the trace
// has no tensor sizes.
std::vector<AllocatorUse> TraceMemory(const Activity& activity,
                                      const StepActivity& step);

// The allocator with the highest peak in the median traced step. It has no name
// if there is none.
AllocatorUse FullestAllocator(const proto::Run& run, const Activity& activity);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_MEMORY_USE_H_
