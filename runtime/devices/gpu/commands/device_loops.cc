#include "runtime/devices/gpu/commands/device_loops.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/commands/captured_commands.h"
#include "runtime/devices/gpu/commands/emit_program.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {
namespace {

constexpr DType kInteger = DType::kInt64;

std::shared_ptr<const GpuProgram> Branch(ScalarOp op, int operand) {
  ProgramBuilder builder;
  const ValueId x = builder.Parameter(kInteger, {});
  const ValueId y = builder.Map(op, {x, builder.Literal(operand, kInteger)});
  return std::make_shared<GpuProgram>(std::move(builder).Finish({{y}}));
}

// for (i = 0, x = 1; i < 3; ++i) x = i == 0 ? x + 4 : x * 3;
constexpr int64_t kResultOfTinyLoop = 45;
GpuProgram TinyLoop() {
  const ProgramBuilder::ResultType scalar = {kInteger, {}};
  ProgramBuilder body;
  const ValueId i = body.Parameter(kInteger, {});
  const ValueId x = body.Parameter(kInteger, {});
  const ValueId next_x = body.AddWithResults(
      gpu_op::If{{Branch(ScalarOp::kAdd, 4), Branch(ScalarOp::kMul, 3)}},
      {body.Convert(i, DType::kInt32), x}, {scalar})[0];
  const ValueId next_i =
      body.Map(ScalarOp::kAdd, {i, body.Literal(1, kInteger)});
  const ValueId goes_on = body.Convert(
      body.Map(ScalarOp::kLess, {next_i, body.Literal(3, kInteger)}),
      DType::kBool);
  ProgramBuilder builder;
  const std::vector<ValueId> results = builder.AddWithResults(
      gpu_op::While{std::make_shared<GpuProgram>(
          std::move(body).Finish({{goes_on}, {next_i}, {next_x}}))},
      {builder.Literal(1, DType::kBool), builder.Literal(0, kInteger),
       builder.Literal(1, kInteger)},
      {scalar, scalar});
  return std::move(builder).Finish({{results[1]}});
}

}  // namespace

absl::Status CheckConditionalNodes(Gpu& gpu) {
  ASSIGN_OR_RETURN(CommandProgram program,
                   EmitProgram(gpu, InSimpleForm(TinyLoop())));
  ASSIGN_OR_RETURN(const auto bound,
                   BoundCommands::Create(gpu, std::move(program)));
  RETURN_IF_ERROR(bound->Bind({}).status());
  ASSIGN_OR_RETURN(const CapturedCommands captured,
                   CapturedCommands::Capture(*bound, bound->program().step));
  RETURN_IF_ERROR(captured.Replay(nullptr));
  ASSIGN_OR_RETURN(
      const Tensor result,
      bound->TensorAt(bound->program().outputs[0], kInteger, {}).OnHost());
  if (result.data<int64_t>()[0] == kResultOfTinyLoop) return absl::OkStatus();
  return absl::InternalError("a trial loop gave a wrong result");
}

absl::StatusOr<LoopStopper> LoopStopper::Create(const BoundCommands& bound) {
  GpuStreams& streams = bound.gpu().streams();
  // The setup must have cleared the flag before another stream sets it.
  RETURN_IF_ERROR(streams.Drain());
  ASSIGN_OR_RETURN(auto stream,
                   streams.platform().NewStream(streams.ordinal()));
  return LoopStopper(bound.gpu(), bound.AddressOf(bound.program().stop_flag),
                     std::move(stream));
}

absl::Status LoopStopper::Wait(Cancellation& cancellation) {
  const auto set_flag = [&](int32_t value) {
    return stream_->Launch(WorkOf(StopFlagJob{.flag = flag_, .value = value}));
  };
  absl::Status stopped;
  absl::Status drained;
  {
    const Cancellation::Subscription stopping(cancellation,
                                              [&](const absl::Status& reason) {
                                                stopped = reason;
                                                // If this fails, then so does
                                                // the work that is waited for.
                                                set_flag(1).IgnoreError();
                                              });
    drained = gpu_->streams().Drain();
  }
  RETURN_IF_ERROR(drained);
  if (stopped.ok()) return stopped;
  RETURN_IF_ERROR(set_flag(0));
  ASSIGN_OR_RETURN(const auto cleared, stream_->Mark(/*timed=*/false));
  RETURN_IF_ERROR(cleared->WaitUntilReached());
  return stopped;
}

}  // namespace stepscope
