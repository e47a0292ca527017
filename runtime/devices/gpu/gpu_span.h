// One kernel or copy of a traced step.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SPAN_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SPAN_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/devices/copy_kind.h"

namespace stepscope {

// What one launch of a compiled program stands for. The nodes are those of
// GpuValue::node.
struct KernelFacts {
  // The node that is given the launch's time.
  const void* node = nullptr;
  // The distinct nodes that the launch computes a part of.
  std::vector<const void*> member_nodes;
  // The least bytes that it reads and writes.
  int64_t bytes_moved = 0;
  int64_t flops = 0;
};

struct GpuSpan {
  // The node of the observer that saw it.
  const void* node = nullptr;
  // None for a kernel.
  std::optional<CopyKind> copy;
  std::string name;
  int64_t bytes = 0;
  // On the host's steady clock: when the work was queued, and when it ran.
  int64_t launch_nanos = 0;
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
  // Only a compiled program sets these. Where a launch runs several kernels,
  // the longest has the facts.
  std::optional<KernelFacts> facts;
  bool is_of_replay = false;
  // See GpuActivity::grid.
  std::array<int32_t, 6> grid = {};
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SPAN_H_
