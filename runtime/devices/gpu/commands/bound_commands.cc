#include "runtime/devices/gpu/commands/bound_commands.h"

#include <algorithm>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/commands/bind_command.h"
#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/gpu_trace.h"

namespace stepscope {

absl::StatusOr<std::unique_ptr<BoundCommands>> BoundCommands::Create(
    Gpu& gpu, CommandProgram program) {
  std::unique_ptr<BoundCommands> bound(
      new BoundCommands(gpu, std::move(program)));
  RETURN_IF_ERROR(bound->Allocate());
  CommandProgram& own = bound->program_;
  RETURN_IF_ERROR(bound->BindList(own.setup, {}));
  RETURN_IF_ERROR(bound->LaunchOneByOne(own.setup, nullptr, Cancellation()));
  // The queued work keeps its routines in the Gpu, and memory is freed in the
  // stream's order.
  own.setup = {};
  for (size_t id = 0; id < own.buffers.size(); ++id) {
    Buffer& buffer = own.buffers[id];
    buffer.host.Reset();
    if (buffer.kind == Buffer::Kind::kConstant && !buffer.is_kept)
      bound->memory_[id] = nullptr;
  }
  return bound;
}

BoundCommands::BoundCommands(Gpu& gpu, CommandProgram program)
    : gpu_(gpu),
      program_(std::move(program)),
      memory_(program_.buffers.size()),
      addresses_(program_.buffers.size()) {}

// A broken GPU fails the next step in any case.
BoundCommands::~BoundCommands() { gpu_.streams().Drain().IgnoreError(); }

absl::Status BoundCommands::Allocate() {
  for (size_t id = program_.num_parameters; id < memory_.size(); ++id) {
    const Buffer& buffer = program_.buffers[id];
    if (buffer.inside.is_set()) continue;
    if (buffer.host.has_value()) {
      ASSIGN_OR_RETURN(memory_[id],
                       GpuQueue(gpu_, nullptr).Resident(buffer.host));
    } else {
      ASSIGN_OR_RETURN(Tensor tensor,
                       Tensor::Create(DType::kUint8, {buffer.bytes},
                                      gpu_.session_allocator()));
      memory_[id] = std::make_shared<Tensor>(std::move(tensor));
    }
    addresses_[id] = memory_[id]->bytes();
    if (buffer.kind == Buffer::Kind::kTemporary) arena_bytes_ += buffer.bytes;
  }
  return absl::OkStatus();
}

const void* BoundCommands::AddressOf(Place place) const {
  const Place root = RootOf(program_.buffers, place);
  return addresses_[root.buffer] + root.offset;
}

Tensor BoundCommands::TensorAt(Place place, DType dtype,
                               const Shape& shape) const {
  const Place root = RootOf(program_.buffers, place);
  const Tensor& whole = *memory_[root.buffer];
  return whole.Reinterpreted(DType::kUint8, {whole.num_bytes()})
      .View(root.offset, {shape.num_elements() * DTypeSize(dtype)})
      .Reinterpreted(dtype, shape);
}

absl::StatusOr<bool> BoundCommands::Bind(absl::Span<const Tensor> parameters) {
  if (std::ssize(parameters) != program_.num_parameters)
    return absl::InternalError("the program takes another count of parameters");
  const bool was_bound = std::exchange(is_bound_, false);
  std::vector<bool> is_moved;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& parameter = parameters[i];
    if (parameter.device() != &gpu_.streams() ||
        parameter.num_bytes() != program_.buffers[i].bytes ||
        reinterpret_cast<uintptr_t>(parameter.bytes()) % kOperandAlignment != 0)
      return absl::InternalError(
          absl::StrCat("the program cannot bind its parameter ", i));
    RETURN_IF_ERROR(gpu_.streams().AwaitArrival(parameter.bytes()));
    if (std::exchange(addresses_[i], parameter.bytes()) != parameter.bytes() &&
        was_bound) {
      is_moved.resize(parameters.size());
      is_moved[i] = true;
    }
  }
  if (!was_bound || !is_moved.empty()) {
    RETURN_IF_ERROR(BindList(program_.step, is_moved));
    RETURN_IF_ERROR(BindList(program_.commit, is_moved));
  }
  is_bound_ = true;
  return !was_bound || !is_moved.empty();
}

// Binds the commands that use a moved parameter, or all if none is listed.
absl::Status BoundCommands::BindList(CommandList& list,
                                     const std::vector<bool>& is_moved) {
  for (Command& command : list) {
    bool is_stale = is_moved.empty();
    command.ForEachUse([&](Place place, bool /*is_written*/) {
      const BufferId root = RootOf(program_.buffers, place).buffer;
      is_stale |= root < std::ssize(is_moved) && is_moved[root];
    });
    if (!is_stale) continue;
    for (CommandList& body : command.bodies)
      RETURN_IF_ERROR(BindList(body, is_moved));
    if (command.launch == nullptr) continue;
    ASSIGN_OR_RETURN(
        command.work,
        BindCommand(
            command, [&](Place place) { return AddressOf(place); },
            command.scratch.is_set() ? AddressOf(command.scratch) : nullptr));
  }
  return absl::OkStatus();
}

absl::Status BoundCommands::LaunchOneByOne(const CommandList& list,
                                           const DeviceObserver* observer,
                                           const Cancellation& cancellation) {
  for (const Command& command : list) {
    if (command.kind == Command::Kind::kIf) {
      ASSIGN_OR_RETURN(const int32_t choice, ReadCondition(command, observer));
      const size_t branch = std::min<size_t>(static_cast<uint32_t>(choice),
                                             command.bodies.size() - 1);
      RETURN_IF_ERROR(
          LaunchOneByOne(command.bodies[branch], observer, cancellation));
    } else if (command.kind == Command::Kind::kWhile) {
      while (true) {
        ASSIGN_OR_RETURN(const int32_t goes_on,
                         ReadCondition(command, observer));
        if (goes_on == 0) break;
        RETURN_IF_ERROR(cancellation.status());
        RETURN_IF_ERROR(
            LaunchOneByOne(command.bodies[0], observer, cancellation));
      }
    } else {
      RETURN_IF_ERROR(LaunchWork(command, observer));
    }
  }
  return absl::OkStatus();
}

absl::Status BoundCommands::LaunchWork(const Command& command,
                                       const DeviceObserver* observer) {
  Stream& stream = gpu_.streams().compute();
  for (size_t i = 0; i < command.work.size(); ++i) {
    const auto queue = [&] { return stream.Launch(command.work[i]); };
    if (observer == nullptr || observer->trace == nullptr) {
      RETURN_IF_ERROR(queue());
      continue;
    }
    GpuSpan span = SpanOfLaunch(command, i);
    if (span.node == nullptr) span.node = observer->node;
    RETURN_IF_ERROR(observer->trace->AddLaunch(std::move(span), stream, queue));
  }
  return absl::OkStatus();
}

absl::StatusOr<int32_t> BoundCommands::ReadCondition(
    const Command& command, const DeviceObserver* observer) {
  const bool is_bool = command.kind == Command::Kind::kWhile;
  ASSIGN_OR_RETURN(Tensor copy,
                   Tensor::Create(is_bool ? DType::kUint8 : DType::kInt32, {},
                                  gpu_.pinned_allocator()));
  GpuStreams& streams = gpu_.streams();
  const auto queue = [&] {
    return streams.compute().Copy(CopyKind::kDeviceToHost, copy.mutable_bytes(),
                                  AddressOf(command.reads[0]), copy.num_bytes(),
                                  streams.ordinal());
  };
  RETURN_IF_ERROR(GpuTrace::Observe(observer, streams.compute(),
                                    CopyKind::kDeviceToHost, "",
                                    copy.num_bytes(), queue));
  CountHostWait(observer);
  RETURN_IF_ERROR(streams.Drain());
  return is_bool ? copy.data<uint8_t>()[0] : copy.data<int32_t>()[0];
}

GpuSpan SpanOfLaunch(const Command& command, size_t index) {
  GpuSpan span = {.node = command.facts.node, .name = command.work[index].name};
  // The facts go to the library's call, or else to the last job.
  const auto call = std::ranges::find_if(command.work, [](const Work& work) {
    return std::holds_alternative<RoutineRun>(work.what);
  });
  if (index ==
      std::min<size_t>(call - command.work.begin(), command.work.size() - 1))
    span.facts = command.facts;
  return span;
}

}  // namespace stepscope
