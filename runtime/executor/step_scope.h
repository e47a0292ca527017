// What belongs to a whole step, including the steps of its branches and loop
// bodies: its deadline, its trace and its links to other tasks. The executor's
// own ops find the scope in their context.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_STEP_SCOPE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_STEP_SCOPE_H_

#include <chrono>
#include <optional>

#include "runtime/cluster/transfer_key.h"
#include "runtime/executor/tracing/trace_buffers.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

class Exchange;
class GpuStepLog;
class LoopThreads;
class Rendezvous;

// Gets each watched tensor, on the thread that computed it.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // `site` is an index into StepGraph::watch_sites.
  virtual absl::Status See(int site, const Tensor& tensor) = 0;
};

struct StepScope {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::chrono::milliseconds timeout{0};
  // This is null unless the step is traced.
  TraceBuffers* trace = nullptr;
  // Null selects the session's first pool.
  ThreadPool* inter_op_pool = nullptr;
  // A plan with watch sites needs the watcher, and a partial run the exchange.
  Watcher* watcher = nullptr;
  Exchange* exchange = nullptr;
  // Whether running out of memory lists the live tensors.
  bool lists_live_tensors = false;
  // Whether a kernel that keeps every core busy may still run beside another.
  bool overlaps_wide_kernels = false;
  // Needed if the plan has transfers between tasks, or collectives.
  Rendezvous* rendezvous = nullptr;
  LoopPosition position;
  // In a traced step, a loop that runs on a thread of its own borrows a buffer
  // from `loop_threads`, and sets `own_trace` to it.
  LoopThreads* loop_threads = nullptr;
  ThreadTrace* own_trace = nullptr;
  // Without this, GPU regions are never compiled.
  GpuStepLog* gpu_log = nullptr;
};

// The executor's own ops are stateful, so they only ever run inside a step.
inline const StepScope& ScopeOf(const KernelContext& context) {
  return *context.resources().scope;
}

// Returns the same resources under another scope, which must outlive them.
inline StepResources WithScope(StepResources resources,
                               const StepScope& scope) {
  resources.scope = &scope;
  return resources;
}

inline absl::StatusOr<Rendezvous*> RendezvousOf(const KernelContext& context) {
  if (Rendezvous* rendezvous = ScopeOf(context).rendezvous) return rendezvous;
  return Unimplemented("this kind of step cannot wait for other devices");
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_STEP_SCOPE_H_
