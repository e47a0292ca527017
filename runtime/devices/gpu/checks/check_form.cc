#include "runtime/devices/gpu/checks/check_form.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/checks/compare_outputs.h"
#include "runtime/devices/gpu/checks/group_alone.h"
#include "runtime/devices/gpu/checks/seed_rules.h"
#include "runtime/devices/gpu/commands/captured_commands.h"
#include "runtime/devices/gpu/commands/emit_program.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"

namespace stepscope {
namespace {

// One unlucky scalar may turn a whole output into NaN, so other seeds are
// tried.
constexpr int kMostSeeds = 4;

// A form that loses is timed again, since other work may share the GPU. Within
// the noise it counts as a winner: it often makes the simple form's very call.
constexpr int kMostTimings = 5;
constexpr double kNoiseShare = 0.1;
constexpr double kNoiseNanos = 2000;

// The rest of the free memory stays with the session's other steps.
absl::Status CheckRoom(const Allocator& memory, int64_t bytes) {
  const int64_t room = memory.bytes_limit() - memory.bytes_in_use();
  if (bytes <= room / 2) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the check needs ", bytes, " bytes, which is over half of ",
                   "the GPU's free memory"));
}

int64_t BytesOf(const CommandProgram& commands) {
  int64_t bytes = 0;
  for (size_t id = commands.num_parameters; id < commands.buffers.size(); ++id)
    bytes +=
        commands.buffers[id].inside.is_set() ? 0 : commands.buffers[id].bytes;
  return bytes;
}

// One of the two ways to compute the group, bound to the check's inputs.
class BoundForm {
 public:
  static absl::StatusOr<BoundForm> Create(Gpu& gpu, CommandProgram commands,
                                          const GpuProgram& alone,
                                          absl::Span<const Tensor> inputs) {
    BoundForm form;
    ASSIGN_OR_RETURN(form.bound_,
                     BoundCommands::Create(gpu, std::move(commands)));
    RETURN_IF_ERROR(form.bound_->Bind(inputs).status());
    for (size_t i = 0; i < alone.outputs.size(); ++i) {
      const GpuValue& value = alone[alone.outputs[i].value];
      form.outputs_.push_back(form.bound_->TensorAt(
          form.bound_->program().outputs[i], value.dtype, value.shape));
    }
    return form;
  }

  const std::vector<Tensor>& outputs() const { return outputs_; }
  double least_nanos() const { return least_nanos_; }

  // Later runs are replays, as those of a step will be.
  absl::Status Capture() {
    ASSIGN_OR_RETURN(
        graph_, CapturedCommands::Capture(*bound_, bound_->program().step));
    return absl::OkStatus();
  }

  // Returns once the GPU has finished.
  absl::Status Run() {
    Stream& stream = bound_->gpu().streams().compute();
    ASSIGN_OR_RETURN(const auto begin, stream.Mark(/*timed=*/true));
    RETURN_IF_ERROR(graph_ ? graph_->Replay(nullptr)
                           : bound_->LaunchOneByOne(bound_->program().step,
                                                    nullptr, Cancellation()));
    ASSIGN_OR_RETURN(const auto end, stream.Mark(/*timed=*/true));
    RETURN_IF_ERROR(end->WaitUntilReached());
    ASSIGN_OR_RETURN(const int64_t nanos, end->NanosSince(*begin));
    if (is_timed_)
      least_nanos_ = std::min(least_nanos_, static_cast<double>(nanos));
    return absl::OkStatus();
  }

  // The first run loads kernels, so its time must not count.
  void StartTiming() { is_timed_ = true; }

 private:
  std::unique_ptr<BoundCommands> bound_;
  std::optional<CapturedCommands> graph_;
  std::vector<Tensor> outputs_;
  bool is_timed_ = false;
  double least_nanos_ = std::numeric_limits<double>::infinity();
};

class FormCheck {
 public:
  FormCheck(Gpu& gpu, const GpuProgram& alone, std::vector<Tensor> inputs,
            BoundForm simple, BoundForm fast)
      : gpu_(gpu),
        rules_(SeedRulesFor(alone)),
        tolerances_(TolerancesFor(alone)),
        inputs_(std::move(inputs)),
        simple_(std::move(simple)),
        fast_(std::move(fast)),
        is_informed_(tolerances_.size()) {}

  absl::StatusOr<CheckOutcome> Run() {
    absl::StatusOr<CheckOutcome> outcome = Decide();
    if (!outcome.ok() && is_fast_form_running_ &&
        !gpu_.streams().platform().lasting_fault().ok())
      return CheckOutcome::kCrashed;
    return outcome;
  }

 private:
  absl::StatusOr<CheckOutcome> Decide() {
    for (int seeds = 0; std::ranges::count(is_informed_, false) > 0; ++seeds) {
      if (seeds == kMostSeeds) return CheckOutcome::kInconclusive;
      ASSIGN_OR_RETURN(const bool agrees, Agree(/*has_hazards=*/false));
      if (!agrees) return CheckOutcome::kDisagreed;
    }
    // A form that cannot be captured would keep its whole program from being
    // replayed. That is no loss if the simple form cannot be captured either.
    if (simple_.Capture().ok()) RETURN_IF_ERROR(fast_.Capture());
    simple_.StartTiming();
    fast_.StartTiming();
    ASSIGN_OR_RETURN(const bool agrees, Agree(/*has_hazards=*/true));
    if (!agrees) return CheckOutcome::kDisagreed;
    for (int timings = 1; IsSlower(); ++timings) {
      if (timings == kMostTimings) return CheckOutcome::kSlower;
      RETURN_IF_ERROR(RunBoth());
    }
    return CheckOutcome::kPassed;
  }

  bool IsSlower() const {
    return fast_.least_nanos() >
           simple_.least_nanos() * (1 + kNoiseShare) + kNoiseNanos;
  }

  absl::Status Seed(const Tensor& tensor, const SeedRule& rule) {
    // An odd factor spreads the seeds, so that no two arrays overlap.
    return gpu_.streams().compute().Launch(
        WorkOf(SeedJob{tensor.num_elements(),
                       ++seeds_ * 0xD1342543DE82EF95,
                       rule.low,
                       rule.high,
                       rule.hazards,
                       {tensor.bytes(), tensor.dtype()}}));
  }

  absl::Status RunBoth() {
    RETURN_IF_ERROR(simple_.Run());
    is_fast_form_running_ = true;
    RETURN_IF_ERROR(fast_.Run());
    is_fast_form_running_ = false;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Agree(bool has_hazards) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      SeedRule rule = rules_[i];
      if (!has_hazards) rule.hazards = {};
      RETURN_IF_ERROR(Seed(inputs_[i], rule));
    }
    // An element that is not written must not keep an earlier check's result.
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    for (const Tensor& output : fast_.outputs())
      RETURN_IF_ERROR(Seed(output, {kNan, kNan}));
    RETURN_IF_ERROR(RunBoth());
    ASSIGN_OR_RETURN(
        const std::vector<OutputComparison> comparisons,
        CompareOutputs(gpu_, simple_.outputs(), fast_.outputs(), tolerances_));
    for (size_t i = 0; i < comparisons.size(); ++i) {
      if (!comparisons[i].agrees) return false;
      if (comparisons[i].is_informative) is_informed_[i] = true;
    }
    return true;
  }

  Gpu& gpu_;
  const std::vector<SeedRule> rules_;
  const std::vector<Tolerance> tolerances_;
  const std::vector<Tensor> inputs_;
  BoundForm simple_;
  BoundForm fast_;
  // By output, whether some run has compared enough finite numbers.
  std::vector<bool> is_informed_;
  uint64_t seeds_ = 0;
  bool is_fast_form_running_ = false;
};

}  // namespace

absl::StatusOr<CheckOutcome> CheckForm(
    Gpu& gpu, const GpuProgram& program, const Group& group,
    const std::shared_ptr<const FastForm>& form) {
  Allocator& memory = gpu.session_allocator();
  int64_t input_bytes = 0;
  for (const ValueId id : group.inputs) input_bytes += program[id].num_bytes();
  ASSIGN_OR_RETURN(CommandProgram fast_commands,
                   EmitFastFormAlone(gpu, program, group, form));
  // Emitting the simple form tries its library calls, on about this much.
  RETURN_IF_ERROR(CheckRoom(memory, input_bytes + BytesOf(fast_commands)));
  const GpuProgram alone = ProgramOfGroup(program, group);
  ASSIGN_OR_RETURN(CommandProgram simple_commands,
                   EmitProgram(gpu, InSimpleForm(alone)));
  RETURN_IF_ERROR(CheckRoom(
      memory, input_bytes + BytesOf(fast_commands) + BytesOf(simple_commands)));

  std::vector<Tensor> inputs;
  for (const ValueId id : group.inputs) {
    ASSIGN_OR_RETURN(
        inputs.emplace_back(),
        Tensor::Create(program[id].dtype, program[id].shape, memory));
  }
  ASSIGN_OR_RETURN(
      BoundForm simple,
      BoundForm::Create(gpu, std::move(simple_commands), alone, inputs));
  ASSIGN_OR_RETURN(
      BoundForm fast,
      BoundForm::Create(gpu, std::move(fast_commands), alone, inputs));
  return FormCheck(gpu, alone, std::move(inputs), std::move(simple),
                   std::move(fast))
      .Run();
}

}  // namespace stepscope
