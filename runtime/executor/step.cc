#include "runtime/executor/step.h"

#include <algorithm>
#include <utility>

#include "runtime/core/denormal_mode.h"
#include "runtime/core/wide_jobs.h"
#include "runtime/executor/gpu_step_log.h"
#include "runtime/executor/live_tensors.h"
#include "runtime/executor/plan/region_node.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/deadlock_detector.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

thread_local bool asking_for_help = false;

bool IsCounted(const StepScope& scope) {
  return scope.gpu_log != nullptr && scope.gpu_log->is_counted();
}

}  // namespace

Step::Step(const Plan& plan, BranchCosts& costs,
           const ExecutionResources& resources)
    : plan_(plan),
      costs_(costs),
      resources_(resources),
      deadlocks_(resources.host != nullptr ? resources.host->deadlocks
                                           : nullptr),
      lent_{resources.allocator, resources.intra_op_pool, stop_, &scope_},
      slots_(plan.num_slots()),
      pending_(plan.instructions().size()),
      lanes_(resources.inter_op_pool.num_threads() + 1),
      nanos_(plan.instructions().size()),
      ready_nanos_(plan.instructions().size()),
      dead_(plan.graph().has_dead_tensors ? plan.instructions().size() : 0) {
  for (NodeId id = 0; id < plan.graph().size(); ++id) {
    if (const Tensor* constant = plan.graph().ConstantOf({id, 0}))
      slots_[plan.SlotOf({id, 0})].tensor = *constant;
  }
}

absl::Status Step::Open(Cancellation* cancellation, const StepScope& scope,
                        ResourceStore* iterator_state,
                        absl::FunctionRef<absl::Status(LoopBody&)> use) {
  const DenormalMode mode(/*flush=*/true);
  const BlockCache cache(resources_.allocator);
  stop_.Reset();
  scope_ = scope;
  lent_.iterator_state = iterator_state;
  for (size_t i = 0; i < lanes_.size(); ++i) {
    // The caller of a loop's body may be one of the pool's threads.
    const size_t thread =
        i == 0 ? resources_.inter_op_pool.CurrentThreadNumber() : i;
    lanes_[i].trace =
        scope.trace != nullptr ? &scope.trace->threads[thread] : nullptr;
    if (thread == 0 && scope.own_trace != nullptr)
      lanes_[i].trace = scope.own_trace;
  }
  const auto stop = [this](const absl::Status& reason) {
    stop_.Cancel(reason);
  };
  const Cancellation::Subscription on_close(resources_.session_closed, stop);
  std::optional<Cancellation::Subscription> on_cancel;
  if (cancellation != nullptr) on_cancel.emplace(*cancellation, stop);
  return use(*this);
}

absl::Status Step::Evaluate(absl::Span<const Tensor> feeds,
                            absl::Span<Tensor> fetches) {
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (Tensor* slot = SlotOfFeed(i)) *slot = feeds[i];
  }
  return RunOnce(fetches);
}

absl::Status Step::Iterate(absl::Span<Tensor> feeds,
                           absl::Span<Tensor> fetches) {
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (Tensor* slot = SlotOfFeed(i)) *slot = std::move(feeds[i]);
    feeds[i].Reset();
  }
  return RunOnce(fetches);
}

Tensor* Step::SlotOfFeed(size_t index) {
  const int32_t slot = plan_.SlotOf({plan_.graph().feeds[index], 0});
  return plan_.readers()[slot] > 0 ? &slots_[slot].tensor : nullptr;
}

absl::Status Step::RunOnce(absl::Span<Tensor> fetches) {
  if (plan_.graph().is_frame) ++scope_.position.iteration;
  Begin();
  if (in_order_) {
    RunInOrder();
  } else {
    RunByDependencies();
  }
  // The last instruction may have been the one that overran.
  ShouldStop();
  return End(fetches);
}

void Step::Begin() {
  const bool has_helpers = lanes_.size() > 1;
  in_order_ =
      !plan_.has_async_kernels() && !(has_helpers && costs_.ThreadsCanHelp());
  measures_costs_ = has_helpers && BranchCosts::ShouldMeasure(steps_++);
  timed_ = measures_costs_ || scope_.trace != nullptr;
  const absl::Span<const int32_t> readers = plan_.readers();
  for (size_t slot = 0; slot < readers.size(); ++slot)
    slots_[slot].readers.store(readers[slot], std::memory_order_relaxed);
}

absl::Status Step::End(absl::Span<Tensor> fetches) {
  const StepGraph& graph = plan_.graph();
  const auto release = [&](Endpoint tensor) {
    if (graph.ConstantOf(tensor) == nullptr)
      slots_[plan_.SlotOf(tensor)].tensor.Reset();
  };
  if (stop_.cancelled()) {
    absl::Status error = stop_.status();
    if (scope_.lists_live_tensors && absl::IsResourceExhausted(error))
      error = WithLiveTensors(error, plan_, slots_);
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (int port = 0; port < std::ssize(graph.nodes[id].outputs); ++port)
        release({id, port});
    }
    return error;
  }
  if (measures_costs_) costs_.Update(nanos_);
  // Every other slot was released by its last reader.
  for (size_t i = 0; i < fetches.size(); ++i) {
    Slot& slot = slots_[plan_.SlotOf(graph.fetches[i])];
    fetches[i] =
        IsLastRead(slot) ? std::move(slot.tensor) : Tensor(slot.tensor);
  }
  for (size_t i = 0; i < fetches.size() && !graph.is_frame; ++i) {
    if (!fetches[i].has_value())
      return NotTaken(ShownTensorOf(graph, graph.fetches[i]).node);
  }
  return absl::OkStatus();
}

void Step::RunInOrder() {
  for (int32_t index = 0; index < std::ssize(pending_) && !ShouldStop();
       ++index) {
    if (!SkipIfDead(index)) Execute(index, lanes_[0]);
  }
}

void Step::RunByDependencies() {
  const absl::Span<const Instruction> instructions = plan_.instructions();
  for (size_t i = 0; i < instructions.size(); ++i)
    pending_[i].store(instructions[i].num_predecessors,
                      std::memory_order_relaxed);
  Lane& lane = lanes_[0];
  for (int32_t index = 0; index < std::ssize(instructions); ++index) {
    if (instructions[index].num_predecessors == 0) MakeReady(index, lane);
  }
  RunLane(lane);

  std::unique_lock lock(mutex_);
  for (RunSharedTasks(lock, lane); unfinished_ > 0;
       RunSharedTasks(lock, lane)) {
    IdleUntilWoken(lock);
    // Stopping wakes the kernels that wait, and they take the mutex.
    lock.unlock();
    ShouldStop();
    lock.lock();
  }
}

void Step::IdleUntilWoken(std::unique_lock<std::mutex>& lock) {
  caller_is_idle_ = true;
  if (deadlocks_ != nullptr) {
    // A wait that is given up takes the mutex.
    lock.unlock();
    EndWork();
    lock.lock();
  }
  const auto is_woken = [this] { return !caller_is_idle_; };
  if (scope_.deadline && !stop_.cancelled()) {
    if (!wake_caller_.wait_until(lock, *scope_.deadline, is_woken))
      WakeCaller();
  } else {
    wake_caller_.wait(lock, is_woken);
  }
}

bool Step::WakeCaller() {
  if (!std::exchange(caller_is_idle_, false)) return false;
  BeginWork();
  wake_caller_.notify_one();
  return true;
}

void Step::BeginWork() const {
  if (deadlocks_ != nullptr) deadlocks_->BeginWork();
}

void Step::EndWork() const {
  if (deadlocks_ != nullptr) deadlocks_->EndWork();
}

void Step::Help() {
  const DenormalMode mode(/*flush=*/true);
  std::unique_lock lock(mutex_);
  // When its queues are full, the pool calls this on the thread that asked for
  // help. That one has a lane in use, and will get to the task by itself.
  if (!asking_for_help)
    RunSharedTasks(lock,
                   lanes_[resources_.inter_op_pool.CurrentThreadNumber()]);
  --helpers_;
  lock.unlock();
  EndWork();
}

void Step::RunSharedTasks(std::unique_lock<std::mutex>& lock, Lane& lane) {
  while (!shared_.empty()) {
    const Task task = shared_.back();
    shared_.pop_back();
    lock.unlock();
    if (const std::unique_ptr<Waiting> finished{task.finished}) {
      CountGpuWork(task.instruction, finished->status, finished->observed);
      Complete(task.instruction, finished->status, finished->start_nanos, lane);
      ReleaseSuccessors(task.instruction, lane);
    } else {
      lane.costly = task.instruction;
    }
    {
      // Gone before the step can end, and with it the allocator.
      const BlockCache cache(resources_.allocator);
      RunLane(lane);
    }
    lock.lock();
    if (--unfinished_ == 0) WakeCaller();
  }
}

void Step::RunLane(Lane& lane) {
  while (!lane.cheap.empty() || lane.costly) {
    int32_t index = 0;
    // Cheap ones go first, since they may uncover work for other threads.
    if (lane.cheap.empty()) {
      index = *std::exchange(lane.costly, std::nullopt);
    } else {
      index = lane.cheap.back();
      lane.cheap.pop_back();
    }
    if (ShouldStop()) continue;
    if (SkipIfDead(index)) {
      ReleaseSuccessors(index, lane);
    } else if (plan_.instructions()[index].async_kernel != nullptr) {
      StartAsync(index);
    } else {
      Execute(index, lane);
      ReleaseSuccessors(index, lane);
    }
  }
}

void Step::MakeReady(int32_t index, Lane& lane) {
  if (lane.trace != nullptr) ready_nanos_[index] = SteadyNanos();
  // Starting to wait takes no time, however long the wait is.
  if (!costs_.IsCostly(index) ||
      plan_.instructions()[index].async_kernel != nullptr) {
    lane.cheap.push_back(index);
  } else if (!lane.costly) {
    lane.costly = index;
  } else {
    Share({index});
  }
}

void Step::ReleaseSuccessors(int32_t index, Lane& lane) {
  for (const int32_t next : plan_.instructions()[index].successors) {
    if (pending_[next].fetch_sub(1, std::memory_order_acq_rel) == 1)
      MakeReady(next, lane);
  }
}

void Step::Share(Task task) {
  std::unique_lock lock(mutex_);
  // An instruction that waited has been counted since it started.
  if (task.finished == nullptr) ++unfinished_;
  shared_.push_back(task);
  // An outside thread must not touch the pool, which may go when the step ends.
  if (!WakeCaller() && task.finished == nullptr &&
      helpers_ < resources_.inter_op_pool.num_threads()) {
    ++helpers_;
    BeginWork();
    lock.unlock();
    asking_for_help = true;
    resources_.inter_op_pool.Schedule(
        [step = shared_from_this()] { step->Help(); });
    asking_for_help = false;
  }
}

bool Step::ShouldStop() {
  if (scope_.deadline && !stop_.cancelled() &&
      std::chrono::steady_clock::now() >= *scope_.deadline) {
    stop_.Cancel(absl::DeadlineExceededError(
        absl::StrCat("the step took longer than its timeout of ",
                     scope_.timeout.count(), " ms")));
  }
  return stop_.cancelled();
}

KernelContext Step::ContextOf(const Instruction& instruction,
                              std::optional<ObservedResources>& observed) {
  GpuTrace* gpu_trace = scope_.trace != nullptr ? scope_.trace->gpu : nullptr;
  if (gpu_trace != nullptr || IsCounted(scope_))
    observed.emplace(lent_, gpu_trace, plan_.graph().nodes[instruction.node]);
  return {observed ? observed->resources : lent_, slots_.data(),
          instruction.input_slots, instruction.first_output_slot,
          instruction.num_outputs};
}

void Step::CountGpuWork(
    int32_t index, const absl::Status& status,
    const std::optional<ObservedResources>& observed) const {
  if (!observed || !status.ok() || !IsCounted(scope_)) return;
  const auto [launches, host_waits] = observed->counts;
  GpuTotals totals = {.launches = launches, .host_waits = host_waits};
  if (launches > 0) {
    const Instruction& instruction = plan_.instructions()[index];
    const StepNode& node = plan_.graph().nodes[instruction.node];
    std::vector<TensorType> inputs;
    std::vector<TensorType> outputs;
    const auto add = [&](int32_t slot, std::vector<TensorType>& types) {
      types.push_back(
          {slots_[slot].tensor.dtype(), slots_[slot].tensor.shape()});
    };
    for (const int32_t slot : instruction.input_slots) add(slot, inputs);
    for (int32_t port = 0; port < instruction.num_outputs; ++port)
      add(instruction.first_output_slot + port, outputs);
    totals.bytes_moved = node.op->cost({node.attrs, inputs, outputs}).bytes;
    if (TraitsOf(node.shown_op).Has(op_traits::kContraction))
      totals.contraction_bytes = totals.bytes_moved;
  }
  scope_.gpu_log->Add(totals);
}

void Step::Execute(int32_t index, Lane& lane) {
  const Instruction& instruction = plan_.instructions()[index];
  std::optional<ObservedResources> observed;
  KernelContext context = ContextOf(instruction, observed);
  const int64_t start_nanos = timed_ ? SteadyNanos() : 0;
  std::optional<AllocationLog> log;
  std::optional<HelperLog> helpers;
  if (lane.trace != nullptr) {
    const bool is_recorded = !instruction.has_bodies &&
                             !instruction.is_transfer && !lane.trace->is_full();
    if (scope_.trace->with_allocations)
      log.emplace(is_recorded ? &lane.trace->allocations() : nullptr);
    helpers.emplace(is_recorded ? lane.trace->helper_log() : nullptr);
  }
  const int64_t wide_jobs = measures_costs_ ? WideJobsOfThisThread() : 0;
  const absl::Status status = instruction.kernel->Run(context);
  helpers.reset();
  log.reset();
  CountGpuWork(index, status, observed);
  Complete(index, status, start_nanos, lane);
  // Another thread would find no idle core while it runs.
  if (measures_costs_ && !scope_.overlaps_wide_kernels &&
      !instruction.has_bodies && WideJobsOfThisThread() > wide_jobs)
    nanos_[index] = 0;
}

bool Step::SkipIfDead(int32_t index) {
  if (dead_.empty()) return false;
  const Instruction& instruction = plan_.instructions()[index];
  if (instruction.always_runs) return false;
  const auto is_dead = [&](int32_t slot) {
    return !slots_[slot].tensor.has_value();
  };
  const bool dead =
      instruction.accepts_dead_inputs
          ? !instruction.input_slots.empty() &&
                std::ranges::all_of(instruction.input_slots, is_dead)
          : std::ranges::any_of(instruction.input_slots, is_dead) ||
                std::ranges::any_of(
                    instruction.control_inputs,
                    [&](int32_t control) { return dead_[control] != 0; });
  dead_[index] = dead ? 1 : 0;
  if (dead) {
    nanos_[index] = 0;
    ReleaseInputs(instruction);
  }
  return dead;
}

void Step::StartAsync(int32_t index) {
  const Instruction& instruction = plan_.instructions()[index];
  {
    const std::lock_guard lock(mutex_);
    ++unfinished_;
  }
  BeginWork();
  // The task that winds the instruction up owns this.
  auto* waiting = new Waiting{.start_nanos = timed_ ? SteadyNanos() : 0};
  waiting->context.emplace(ContextOf(instruction, waiting->observed));
  instruction.async_kernel->Start(
      *waiting->context, waiting->watch,
      [step = shared_from_this(), index, waiting](absl::Status status) {
        waiting->status = std::move(status);
        step->Share({index, waiting});
        step->EndWork();
      });
}

void Step::Fail(const Instruction& instruction, const absl::Status& status) {
  const StepNode& node = plan_.graph().nodes[instruction.node];
  // What went wrong inside a body, or on another task, has been explained
  // there.
  const bool is_explained =
      instruction.is_transfer || instruction.always_runs ||
      (instruction.has_bodies &&
       (FailedNode(status) || absl::IsDeadlineExceeded(status)));
  stop_.Cancel(is_explained ? status
                            : NodeError(status, node.name, node.shown_op));
}

void Step::Complete(int32_t index, const absl::Status& status,
                    int64_t start_nanos, Lane& lane) {
  const Instruction& instruction = plan_.instructions()[index];
  if (!status.ok()) return Fail(instruction, status);
  if (timed_) nanos_[index] = SteadyNanos() - start_nanos;
  if (lane.trace != nullptr && !instruction.is_transfer)
    lane.trace->Record(plan_, index, slots_,
                       {in_order_ ? start_nanos : ready_nanos_[index],
                        start_nanos, start_nanos + nanos_[index]});
  for (int32_t port = 0; port < instruction.num_outputs; ++port) {
    Slot& output = slots_[instruction.first_output_slot + port];
    if (output.readers.load(std::memory_order_relaxed) == 0) {
      output.tensor.Reset();
    } else if (output.tensor.dtype() == DType::kString) {
      if (const absl::Status counted = output.tensor.CountText(); !counted.ok())
        return Fail(instruction, counted);
    }
  }
  ReleaseInputs(instruction);
}

void Step::ReleaseInputs(const Instruction& instruction) {
  for (const int32_t slot : instruction.input_slots) {
    Slot& input = slots_[slot];
    if (IsLastRead(input)) input.tensor.Reset();
  }
}

bool Step::IsLastRead(Slot& slot) const {
  if (!in_order_)
    return slot.readers.fetch_sub(1, std::memory_order_acq_rel) == 1;
  const int32_t left = slot.readers.load(std::memory_order_relaxed) - 1;
  slot.readers.store(left, std::memory_order_relaxed);
  return left == 0;
}

absl::Status NotTaken(std::string_view name) {
  return absl::InternalError(absl::StrCat(
      "'", name,
      "' has no value, because it is on a branch that was not taken"));
}

}  // namespace stepscope
