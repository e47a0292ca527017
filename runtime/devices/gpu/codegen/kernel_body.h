// What the printer of each kind of loop hands to GenerateKernel, and the facts
// about a loop that several of them need.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_KERNEL_BODY_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_KERNEL_BODY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// The usual size of a block.
inline constexpr int kBlockThreads = 256;

// An H100 has this many, and few GPUs have more.
inline constexpr int64_t kMultiprocessors = 132;

// With fewer threads than this, a large GPU is mostly idle. Each thread should
// then do less.
inline constexpr int64_t kFewThreads = 1 << 15;

struct KernelBody {
  std::string_view name;
  // Besides their buffers, they may use `char* scratch` and `unsigned*
  // counters` if those have a size.
  std::string statements;
  int64_t blocks = 1;
  int threads = kBlockThreads;
  int64_t scratch_bytes = 0;
  int64_t counter_bytes = 0;
};

constexpr int64_t CeilDivide(int64_t x, int64_t divisor) {
  return (x + divisor - 1) / divisor;
}

// The size of a block for a kernel with this many threads in all. Few threads
// get small blocks, so that every multiprocessor has some.
int BlockThreadsFor(int64_t threads);

// The values that the loop loads, in the order of their first use.
std::vector<ValueId> InputsOf(const GpuProgram& program, const FusedLoop& loop);

// How many neighbouring elements a thread should take, so that it moves 16
// bytes at a time. It is 4, or 8 if all of the large buffers are narrow.
int PreferredWidth(const GpuProgram& program, const FusedLoop& loop);

// For each member, the longest chain of member Reduces that ends in it.
absl::flat_hash_map<ValueId, int> ReductionDepths(const GpuProgram& program,
                                                  const FusedLoop& loop);

// The outputs of a loop with reductions, by their size.
struct LoopOutputs {
  // These have an element for each element of the loop.
  std::vector<ValueId> whole;
  std::vector<ValueId> reduced;
};
LoopOutputs OutputsOf(const GpuProgram& program, const FusedLoop& loop);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_KERNEL_BODY_H_
