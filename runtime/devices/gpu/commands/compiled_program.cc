#include "runtime/devices/gpu/commands/compiled_program.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/commands/captured_commands.h"
#include "runtime/devices/gpu/commands/choose_forms.h"
#include "runtime/devices/gpu/commands/device_loops.h"
#include "runtime/devices/gpu/commands/emit_program.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/split_rate.h"

namespace stepscope {
namespace {

// Decides when a program whose addresses change is worth capturing again. A
// capture costs as much as some direct launches.
class CaptureBackOff {
 public:
  void NoteNewAddresses() {
    if (replays_ > 0)
      wasted_ = replays_ < kReplaysThatPay ? std::min(wasted_ + 1, kMost) : 0;
    replays_ = 0;
    steady_launches_ = 0;
  }
  void NoteLaunch(bool is_replay) {
    ++steady_launches_;
    if (is_replay) ++replays_;
  }

  // After a few wasted captures, each one doubles the wait for the next.
  bool allows_capture() const {
    return wasted_ < kForgiven ||
           steady_launches_ >= 1 << (wasted_ - kForgiven);
  }

 private:
  static constexpr int kReplaysThatPay = 8;
  static constexpr int kForgiven = 3;
  static constexpr int kMost = kForgiven + 6;

  int wasted_ = 0;
  int64_t replays_ = 0;
  int64_t steady_launches_ = 0;
};

class CommandListProgram final : public CompiledProgram {
 public:
  CommandListProgram(std::shared_ptr<Gpu> gpu,
                     std::unique_ptr<BoundCommands> bound,
                     const GpuProgram& program, const CompileOptions& options,
                     std::vector<std::string> fallbacks)
      : gpu_(std::move(gpu)),
        bound_(std::move(bound)),
        may_replay_(options.replays),
        report_{.arena_bytes = bound_->arena_bytes(),
                .fallbacks = std::move(fallbacks)} {
    for (size_t i = 0; i < program.outputs.size(); ++i) {
      const GpuValue& value = program[program.outputs[i].value];
      const Place place = commands().outputs[i];
      outputs_.push_back(place.is_set()
                             ? bound_->TensorAt(place, value.dtype, value.shape)
                             : Tensor());
    }
    const auto count = [&](const Command& command) {
      has_control_flow_ |= !command.bodies.empty();
      if (command.num_launches == 0) return;
      report_.launches += command.num_launches;
      report_.bytes_moved += command.facts.bytes_moved;
      if (command.has_contraction)
        report_.contraction_bytes += command.facts.bytes_moved;
      report_.kernels.push_back(command.facts);
    };
    ForEachCommand(commands().step, count);
    ForEachCommand(commands().commit, count);
  }

  // Unlike the destructors of the members, this comes before the graphs go.
  ~CommandListProgram() override { gpu_->streams().Drain().IgnoreError(); }

  absl::Status PrepareControlFlow() {
    if (!has_control_flow_ || !may_replay_) return absl::OkStatus();
    if (const absl::Status checked = CheckConditionalNodes(*gpu_);
        !checked.ok()) {
      may_replay_ = false;
      Note(
          "The host runs the loops and branches, and launches kernels one by "
          "one, because conditional graph nodes failed their check",
          checked);
      return gpu_->streams().platform().lasting_fault();
    }
    if (commands().stop_flag.is_set()) {
      ASSIGN_OR_RETURN(stopper_, LoopStopper::Create(*bound_));
    }
    return absl::OkStatus();
  }

  absl::Status Launch(absl::Span<const Tensor> parameters,
                      const DeviceObserver* observer,
                      Cancellation& cancellation) override {
    NoteMismatch();
    ASSIGN_OR_RETURN(const bool has_moved, bound_->Bind(parameters));
    if (has_moved) {
      graphs_.reset();
      back_off_.NoteNewAddresses();
    }
    const GpuTrace* trace = observer != nullptr ? observer->trace : nullptr;
    report_.replayed = HasGraphs() && (trace == nullptr || CanTrace(*trace));
    back_off_.NoteLaunch(graphs_.has_value());
    if (!report_.replayed) {
      RETURN_IF_ERROR(
          bound_->LaunchOneByOne(commands().step, observer, cancellation));
      return bound_->LaunchOneByOne(commands().commit, observer, cancellation);
    }
    RETURN_IF_ERROR(graphs_->step.Replay(observer));
    if (stopper_) {
      CountHostWait(observer);
      RETURN_IF_ERROR(stopper_->Wait(cancellation));
    }
    return graphs_->commit.Replay(observer);
  }

  Tensor Output(int index) const override { return outputs_[index]; }

  const ProgramReport& report() const override {
    NoteMismatch();
    return report_;
  }

 private:
  struct Graphs {
    CapturedCommands step;
    CapturedCommands commit;
  };

  const CommandProgram& commands() const { return bound_->program(); }

  absl::Status Capture() {
    ASSIGN_OR_RETURN(auto step,
                     CapturedCommands::Capture(*bound_, commands().step));
    ASSIGN_OR_RETURN(auto commit,
                     CapturedCommands::Capture(*bound_, commands().commit));
    graphs_ = {std::move(step), std::move(commit)};
    return absl::OkStatus();
  }

  // Captures the graphs if that is due.
  bool HasGraphs() {
    if (graphs_ || !may_replay_) return graphs_.has_value();
    if (!back_off_.allows_capture()) {
      Note(
          "Some steps launch their kernels one by one, because the addresses "
          "of their inputs keep changing");
      return false;
    }
    const absl::Status captured = Capture();
    if (captured.ok()) return true;
    Note(
        "A step launched its kernels one by one, because they could not be "
        "captured as a CUDA graph",
        captured);
    // A library may only need to have run once before it can be captured.
    may_replay_ = !std::exchange(has_failed_to_capture_, true);
    return false;
  }

  bool CanTrace(const GpuTrace& trace) {
    if (!may_trace_replay_) return false;
    absl::Status status;
    if (has_control_flow_) {
      status = Unimplemented("it has loops or branches");
    } else if (!trace.has_tracer()) {
      status = Unimplemented("CUPTI is missing or in use");
    } else {
      status = graphs_->step.PrepareTracing();
    }
    if (!status.ok()) Note(kUntraceable, status);
    return status.ok();
  }

  void NoteMismatch() const {
    if (!may_trace_replay_ || !graphs_ || !graphs_->step.has_mismatched())
      return;
    may_trace_replay_ = false;
    Note(kUntraceable,
         absl::InternalError("its records did not match its commands"));
  }

  void Note(std::string_view what, const absl::Status& cause = {}) const {
    std::string sentence =
        absl::StrCat(what, cause.ok() ? "" : ": ", cause.message(), ".");
    if (std::ranges::count(report_.fallbacks, sentence) == 0)
      report_.fallbacks.push_back(std::move(sentence));
  }

  static constexpr std::string_view kUntraceable =
      "Traced steps launch their kernels one by one, because the replay cannot "
      "be traced";

  // This comes first, because the rest holds its memory.
  const std::shared_ptr<Gpu> gpu_;
  const std::unique_ptr<BoundCommands> bound_;
  std::vector<Tensor> outputs_;
  std::optional<Graphs> graphs_;
  std::optional<LoopStopper> stopper_;
  CaptureBackOff back_off_;
  bool has_control_flow_ = false;
  bool may_replay_;
  bool has_failed_to_capture_ = false;
  // A trace finds a mismatch only after Launch has returned.
  mutable bool may_trace_replay_ = true;
  mutable ProgramReport report_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CompiledProgram>> CompiledProgram::Create(
    std::shared_ptr<Gpu> gpu, const GpuProgram& program,
    const CompileOptions& options, Cancellation& cancellation) {
  RETURN_IF_ERROR(gpu->Open());
  CompileOptions chosen = options;
  absl::Status measured;
  if (options.splits_float32 && options.generation >= 8) {
    const absl::StatusOr<GpuPeaks> peaks =
        gpu->streams().platform().Peaks(gpu->settings().ordinal);
    measured = peaks.status();
    chosen.splits_float32 = peaks.ok() && SplittingPays(*peaks);
  }
  ASSIGN_OR_RETURN(ScheduledProgram scheduled,
                   ScheduleAndChooseForms(*gpu, program, chosen,
                                          Checks::kRequired, cancellation));
  if (!measured.ok())
    scheduled.fallbacks.push_back(absl::StrCat(
        "float32 stays off the tensor cores, because their rate could not be "
        "measured: ",
        measured.message(), "."));
  return FromSchedule(std::move(gpu), scheduled, chosen);
}

absl::StatusOr<std::unique_ptr<CompiledProgram>> CompiledProgram::FromSchedule(
    std::shared_ptr<Gpu> gpu, const ScheduledProgram& scheduled,
    const CompileOptions& options) {
  RETURN_IF_ERROR(gpu->Open());
  ASSIGN_OR_RETURN(CommandProgram commands, EmitProgram(*gpu, scheduled));
  ASSIGN_OR_RETURN(auto bound,
                   BoundCommands::Create(*gpu, std::move(commands)));
  auto compiled = std::make_unique<CommandListProgram>(
      std::move(gpu), std::move(bound), scheduled.program, options,
      scheduled.fallbacks);
  RETURN_IF_ERROR(compiled->PrepareControlFlow());
  return compiled;
}

}  // namespace stepscope
