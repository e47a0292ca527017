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

#include "runtime/devices/gpu/device_observer.h"
#include "runtime/executor/branch_costs.h"
#include "runtime/executor/plan/plan.h"
#include "runtime/executor/step_scope.h"
#include "runtime/ops/loop_body.h"

namespace stepscope {

// The resources that a session shares among all of its steps.
struct ExecutionResources {
  Allocator& allocator;
  IntraOpPool& intra_op_pool;
  // The threads that may join the caller; there may be none.
  ThreadPool& inter_op_pool;
  Cancellation& session_closed;
  const KernelHost* host = nullptr;
};

class DeadlockDetector;

// Owned through shared_ptr: a pool thread that was asked for may arrive after
// the step, and even the plan, is gone. It then finds nothing to do.
class Step final : public LoopBody, public std::enable_shared_from_this<Step> {
 public:
  Step(const Plan& plan, BranchCosts& costs,
       const ExecutionResources& resources);

  // Lets `use` run the step any number of times, until it fails. One call at a
  // time. `cancellation` may be null.
  absl::Status Open(Cancellation* cancellation, const StepScope& scope,
                    ResourceStore* iterator_state,
                    absl::FunctionRef<absl::Status(LoopBody&)> use);

 private:
  // The step's resources, with an observer that names one instruction's node.
  struct ObservedResources {
    ObservedResources(const StepResources& of_step, GpuTrace* trace,
                      const StepNode& node)
        : observer{trace, &node, &counts}, resources(of_step) {
      resources.device_observer = &observer;
    }
    ObservedResources(const ObservedResources&) = delete;
    ObservedResources& operator=(const ObservedResources&) = delete;

    GpuCounts counts;
    const DeviceObserver observer;
    StepResources resources;
  };

  // An asynchronous instruction that has started.
  struct Waiting {
    std::optional<ObservedResources> observed;
    std::optional<KernelContext> context;
    int64_t start_nanos = 0;
    absl::Status status;
    AsyncKernel::Watch watch;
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

  // The feeds must fit the plan. A step stops between instructions, not inside
  // one.
  absl::Status Evaluate(absl::Span<const Tensor> feeds,
                        absl::Span<Tensor> fetches) override;
  absl::Status Iterate(absl::Span<Tensor> feeds,
                       absl::Span<Tensor> fetches) override;

  // Returns where the feed goes, or null if nothing reads it.
  Tensor* SlotOfFeed(size_t index);
  absl::Status RunOnce(absl::Span<Tensor> fetches);
  void Begin();
  absl::Status End(absl::Span<Tensor> fetches);

  void RunInOrder();
  void RunByDependencies();
  void Help();
  void RunSharedTasks(std::unique_lock<std::mutex>& lock, Lane& lane);
  void RunLane(Lane& lane);
  void MakeReady(int32_t index, Lane& lane);
  void ReleaseSuccessors(int32_t index, Lane& lane);
  void Share(Task task);
  // Both need the mutex held. WakeCaller returns whether the caller was idle.
  void IdleUntilWoken(std::unique_lock<std::mutex>& lock);
  bool WakeCaller();
  // These two keep the session's deadlock detector informed, if it has one.
  void BeginWork() const;
  void EndWork() const;

  bool ShouldStop();
  // The context points into `observed` if the step traces or counts GPU work.
  KernelContext ContextOf(const Instruction& instruction,
                          std::optional<ObservedResources>& observed);
  void CountGpuWork(int32_t index, const absl::Status& status,
                    const std::optional<ObservedResources>& observed) const;
  void Execute(int32_t index, Lane& lane);
  bool SkipIfDead(int32_t index);
  void StartAsync(int32_t index);
  void Fail(const Instruction& instruction, const absl::Status& status);
  void Complete(int32_t index, const absl::Status& status, int64_t start_nanos,
                Lane& lane);
  bool IsLastRead(Slot& slot) const;
  void ReleaseInputs(const Instruction& instruction);

  const Plan& plan_;
  BranchCosts& costs_;
  const ExecutionResources resources_;
  // It is shared, because a helper may arrive after the session has gone.
  const std::shared_ptr<DeadlockDetector> deadlocks_;
  // Its reason is the step's first error.
  Cancellation stop_;
  StepScope scope_;
  // What the kernels are given. It points at `scope_`.
  StepResources lent_;

  std::vector<Slot> slots_;
  std::vector<std::atomic<int32_t>> pending_;
  std::vector<Lane> lanes_;
  // The duration of each instruction, in a step that is timed.
  std::vector<int64_t> nanos_;
  // When each instruction became ready, in a step that is traced and not in
  // order.
  std::vector<int64_t> ready_nanos_;
  // Whether each instruction was skipped, if the plan has dead tensors.
  std::vector<uint8_t> dead_;

  uint64_t steps_ = 0;

  // Set for each step.
  bool measures_costs_ = false;
  bool timed_ = false;
  bool in_order_ = true;

  // Guards what follows.
  std::mutex mutex_;
  std::condition_variable wake_caller_;
  std::vector<Task> shared_;
  // The tasks that are shared or running, and the instructions that wait.
  int unfinished_ = 0;
  int helpers_ = 0;
  bool caller_is_idle_ = false;
};

// Returns the error for a fetch that is dead.
absl::Status NotTaken(std::string_view name);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_STEP_H_
