// The mutable state of one step of a plan, and the scheduler that advances it.
// It is reused from step to step, so that a warm step allocates none of it.
//
// If threads cannot help, the caller simply walks the instructions. Otherwise
// each instruction counts down its predecessors. A thread runs the cheap ones
// that it makes ready itself, keeps one costly one, and shares the rest through
// a queue that the caller and the inter-op pool drain.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_STEP_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_STEP_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/executor/branch_costs.h"
#include "runtime/executor/plan.h"
#include "runtime/executor/trace.h"

namespace stepscope {

// The session's, shared by all of its steps.
struct ExecutionResources {
  Allocator& allocator;
  IntraOpPool& intra_op_pool;
  // The threads that may join the caller; there may be none.
  ThreadPool& inter_op_pool;
  Cancellation& session_closed;
};

struct StepRequest {
  absl::Span<const Tensor> feeds;
  // The rest are optional. A step stops between instructions, not inside one.
  Cancellation* cancellation = nullptr;
  std::chrono::milliseconds timeout{0};
  Trace* trace = nullptr;
};

// Owned through shared_ptr: a pool thread that was asked for may arrive after
// the step, and even the plan, is gone. It then finds nothing to do.
class Step : public std::enable_shared_from_this<Step> {
 public:
  Step(const Plan& plan, BranchCosts& costs,
       const ExecutionResources& resources);

  // One call at a time. The feeds must fit the plan.
  absl::StatusOr<std::vector<Tensor>> Run(const StepRequest& request);

 private:
  // An asynchronous instruction that has started.
  struct Waiting {
    KernelContext context;
    int64_t start_nanos = 0;
    absl::Status status;
  };

  // Something for a thread to do: start an instruction, or wind one up.
  struct Task {
    int32_t instruction = 0;
    Waiting* finished = nullptr;
  };

  // What belongs to one thread, on cache lines of its own.
  struct alignas(kAlignment) Lane {
    std::vector<int32_t> cheap;
    std::optional<int32_t> costly;
    ThreadTrace* trace = nullptr;
  };

  void Begin(const StepRequest& request);
  absl::StatusOr<std::vector<Tensor>> End();

  void RunInOrder();
  void RunByDependencies();
  void Help();
  void RunSharedTasks(std::unique_lock<std::mutex>& lock, Lane& lane);
  void RunLane(Lane& lane);
  void MakeReady(int32_t index, Lane& lane);
  void ReleaseSuccessors(int32_t index, Lane& lane);
  void Share(Task task);

  bool ShouldStop();
  KernelContext ContextOf(const Instruction& instruction);
  void Execute(int32_t index, Lane& lane);
  void StartAsync(int32_t index);
  void Complete(int32_t index, const absl::Status& status, int64_t start_nanos,
                Lane& lane);

  const Plan& plan_;
  BranchCosts& costs_;
  const ExecutionResources resources_;
  // Its reason is the step's first error.
  Cancellation stop_;
  const StepResources kernel_resources_;

  std::vector<Slot> slots_;
  std::vector<std::atomic<int32_t>> pending_;
  std::vector<Lane> lanes_;
  // Of each instruction, in a step that is timed.
  std::vector<int64_t> nanos_;

  // Set for each step.
  bool timed_ = false;
  bool in_order_ = true;
  std::chrono::milliseconds timeout_{0};
  std::optional<std::chrono::steady_clock::time_point> deadline_;

  // Guards what follows.
  std::mutex mutex_;
  std::condition_variable wake_caller_;
  std::vector<Task> shared_;
  // The tasks that are shared or running, and the instructions that wait.
  int unfinished_ = 0;
  int helpers_ = 0;
  bool caller_is_idle_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_STEP_H_
