// What the kernels of one compiled GPU region stand for. The region's nodes are
// never called, so a trace learns their work from here.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_COMPILED_WORK_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_COMPILED_WORK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "runtime/ops/op.h"

namespace stepscope {

struct CompiledWork {
  // The pointers are StepNodes, as in a GpuSpan.
  struct Node {
    const void* node = nullptr;
    // The node whose kernel does this node's work, which may be the node
    // itself.
    const void* host = nullptr;
    // In one launch. Only a host has bytes.
    Cost cost;
  };

  std::vector<Node> nodes;
  // The transfers that stand for the program's uploads and downloads.
  std::vector<const void*> transfers;
  // The program's arena, its input buffers and its variables.
  int64_t kept_bytes = 0;
};

// When each program was launched in a step, on the host's steady clock.
using CompiledLaunches =
    std::map<std::shared_ptr<const CompiledWork>, std::vector<int64_t>>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_COMPILED_WORK_H_
