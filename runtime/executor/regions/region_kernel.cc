#include "runtime/executor/regions/region_kernel.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "runtime/devices/gpu/pool_allocator.h"
#include "runtime/executor/gpu_step_log.h"
#include "runtime/executor/plan/region_node.h"
#include "runtime/executor/regions/region_program.h"
#include "runtime/executor/regions/repeat_counter.h"

namespace stepscope {
namespace {

// Each program has an arena of its own.
constexpr size_t kMaxPrograms = 4;

using Programs =
    absl::InlinedVector<std::shared_ptr<RegionProgram>, kMaxPrograms>;

class RegionKernel final : public Kernel {
 public:
  RegionKernel(std::shared_ptr<PlanRegions> regions, std::shared_ptr<Gpu> gpu,
               const KernelSpec& spec)
      : regions_(std::move(regions)),
        gpu_(std::move(gpu)),
        body_(static_cast<const Executor&>(*spec.subplans[0])),
        host_(spec.host),
        name_(spec.node_name),
        is_last_(spec.attrs.Bool(region_attrs::kIsLast)),
        repeats_(regions_->steps_before_compiling) {}

  absl::Status Run(KernelContext& context) const override {
    const StepScope& scope = ScopeOf(context);
    if (scope.gpu_log == nullptr) return RunNodeByNode(context);
    GpuStepLog& log = *scope.gpu_log;
    const std::shared_ptr<RegionProgram> program = FindProgram(context);
    if (program == nullptr) {
      CountMiss(context, log);
    } else if (scope.deadline && program->may_run_long()) {
      Explain("the step's timeout could not stop a loop on the GPU", log);
    } else {
      ASSIGN_OR_RETURN(const bool has_run, program->Run(context, is_last_));
      if (has_run) return absl::OkStatus();
      Explain("a variable changed its shape, or could not be moved", log);
    }
    return RunNodeByNode(context);
  }

 private:
  absl::Status RunNodeByNode(KernelContext& context) const {
    std::vector<Tensor> inputs(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i)
      inputs[i] = context.TakeInput(i);
    ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                     body_.Call(std::move(inputs), context.resources()));
    for (int port = 0; port < context.num_outputs(); ++port)
      context.SetOutput(port, std::move(outputs[port]));
    return absl::OkStatus();
  }

  // Fits locks variables, and a step that holds those locks may need memory. So
  // it is called without the mutex.
  std::shared_ptr<RegionProgram> FindProgram(
      const KernelContext& context) const {
    std::unique_lock lock(mutex_);
    const Programs programs = programs_;
    lock.unlock();
    const auto fitting = std::ranges::find_if(
        programs, [&](const auto& program) { return program->Fits(context); });
    if (fitting == programs.end()) return nullptr;
    lock.lock();
    if (const auto kept = std::ranges::find(programs_, *fitting);
        kept != programs_.end())
      std::rotate(programs_.begin(), kept, kept + 1);
    return *fitting;
  }

  // Drops the least recently used program that no step is running.
  bool DropAnIdleProgram() const {
    const std::lock_guard lock(mutex_);
    const auto idle =
        std::find_if(programs_.rbegin(), programs_.rend(),
                     [](const auto& each) { return each.use_count() == 1; });
    if (idle == programs_.rend()) return false;
    programs_.erase(std::prev(idle.base()));
    refusal_ = "another step needed the memory of their program";
    return true;
  }

  // Hashes the inputs' shapes, and the values that the last program was tied
  // to. The mutex must be held.
  uint64_t KeyOf(const KernelContext& context) const {
    uint64_t key = 0;
    for (int i = 0; i < context.num_inputs(); ++i) {
      const Tensor& input = context.input(i);
      key = absl::HashOf(key, input.dtype(), input.shape().dims());
    }
    if (programs_.empty()) return key;
    for (const int index : programs_.front()->fixed_inputs()) {
      const Tensor& input = context.input(index);
      if (!IsPlainData(input.dtype())) {
        key = absl::HashOf(key, input.object());
      } else if (input.device() == nullptr) {
        key = absl::HashOf(
            key, absl::MakeConstSpan(input.bytes(), input.num_bytes()));
      }
    }
    return key;
  }

  void CountMiss(const KernelContext& context, GpuStepLog& log) const {
    const std::lock_guard lock(mutex_);
    Explain(refusal_.empty() ? "too few steps had the same shapes" : refusal_,
            log);
    const uint64_t key = KeyOf(context);
    if (!repeats_.Count(key, log.step())) return;
    std::vector<Tensor> inputs(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i) inputs[i] = context.input(i);
    log.Defer([this, key,
               inputs = std::move(inputs)](const StepResources& resources) {
      Compile(key, inputs, resources);
    });
  }

  void Explain(std::string_view why, GpuStepLog& log) const {
    if (!log.is_counted()) return;
    log.Note(absl::StrCat("The GPU nodes from '", name_,
                          "' on run one by one: ", why, "."));
  }

  // Other steps run node by node meanwhile.
  void Compile(uint64_t key, absl::Span<const Tensor> inputs,
               const StepResources& resources) const {
    std::unique_lock lock(mutex_);
    if (is_compiling_ || !repeats_.Take(key)) return;
    is_compiling_ = true;
    if (programs_.size() == kMaxPrograms) programs_.pop_back();
    lock.unlock();
    absl::StatusOr<std::unique_ptr<RegionProgram>> program =
        RegionProgram::Create(gpu_, body_, inputs,
                              {.splits_float32 = regions_->splits_float32,
                               .replays = regions_->replays},
                              host_, resources);
    lock.lock();
    is_compiling_ = false;
    refusal_ = program.status().message();
    if (!program.ok()) return;
    programs_.insert(programs_.begin(), *std::move(program));
    regions_->has_programs = true;
  }

  const std::shared_ptr<PlanRegions> regions_;
  const std::shared_ptr<Gpu> gpu_;
  const Executor& body_;
  const KernelHost* const host_;
  const std::string name_;
  const bool is_last_;

  // Guards what follows.
  mutable std::mutex mutex_;
  // The most recently used comes first.
  mutable Programs programs_;
  mutable RepeatCounter repeats_;
  mutable bool is_compiling_ = false;
  // Why the last compile failed, or why its program is gone.
  mutable std::string refusal_;

  // Last, since it uses the rest.
  const GpuPressureHandler pressure_handler_{
      gpu_->session_allocator(), [this] { return DropAnIdleProgram(); }};
};

}  // namespace

std::unique_ptr<Kernel> MakeRegionKernel(std::shared_ptr<PlanRegions> regions,
                                         std::shared_ptr<Gpu> gpu,
                                         const KernelSpec& spec) {
  return std::make_unique<RegionKernel>(std::move(regions), std::move(gpu),
                                        spec);
}

}  // namespace stepscope
