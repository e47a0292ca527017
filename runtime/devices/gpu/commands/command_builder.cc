#include "runtime/devices/gpu/commands/command_builder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/commands/bind_command.h"
#include "runtime/devices/gpu/commands/elide_copies.h"
#include "runtime/devices/gpu/commands/plan_arena.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/jobs/strided_jobs.h"

namespace stepscope {
namespace {

// The simple form of a Scan is unrolled, and each launch takes some kilobytes.
constexpr int64_t kMaxLaunches = 100'000;

}  // namespace

CommandBuilder::CommandBuilder(Gpu& gpu,
                               absl::Span<const int64_t> parameter_bytes)
    : gpu_(gpu), lists_(1) {
  program_.num_parameters = static_cast<int>(parameter_bytes.size());
  for (const int64_t bytes : parameter_bytes)
    program_.buffers.push_back({Buffer::Kind::kParameter, bytes});
}

std::vector<Place> CommandBuilder::Parameters() const {
  std::vector<Place> places(program_.num_parameters);
  for (BufferId id = 0; id < program_.num_parameters; ++id) places[id] = {id};
  return places;
}

Place CommandBuilder::NewBuffer(int64_t bytes, bool is_constant) {
  const auto id = static_cast<BufferId>(program_.buffers.size());
  program_.buffers.push_back(
      {is_constant ? Buffer::Kind::kConstant : Buffer::Kind::kTemporary,
       bytes});
  (is_constant ? setup_ : lists_.back()).temporaries.insert(id);
  return {id};
}

Place CommandBuilder::Upload(const Tensor& constant) {
  const Place place = NewBuffer(constant.num_bytes(), /*is_constant=*/true);
  program_.buffers[place.buffer].host = constant;
  setup_.temporaries.erase(place.buffer);
  return place;
}

bool CommandBuilder::IsConstant(Place place) const {
  return program_.buffers[place.buffer].kind == Buffer::Kind::kConstant;
}

Place CommandBuilder::StopFlag() {
  if (program_.stop_flag.is_set()) return program_.stop_flag;
  program_.stop_flag = NewBuffer(sizeof(int32_t), /*is_constant=*/true);
  // This also loads the job's kernel, which could not be done during a loop.
  Add({.writes = {program_.stop_flag},
       .launch = [](JobLauncher& jobs, absl::Span<const void* const> at) {
         jobs.Launch(WorkOf(StopFlagJob{.flag = at[0]}));
         return absl::OkStatus();
       }});
  return program_.stop_flag;
}

void CommandBuilder::Add(Command command) {
  if (ok()) status_ = Measure(command);
  if (!ok()) return;
  if (IsConstant(command.writes[0]))
    return setup_.commands.push_back(std::move(command));
  for (const Place& place : command.reads) Keep(place);
  lists_.back().commands.push_back(std::move(command));
}

absl::Status CommandBuilder::Measure(Command& command) {
  int64_t scratch_bytes = 0;
  for (bool is_accepted = false; !is_accepted;) {
    ASSIGN_OR_RETURN(scratch_bytes, MeasureCommand(gpu_, command));
    ASSIGN_OR_RETURN(is_accepted, TryRoutines(command, scratch_bytes));
  }
  if (scratch_bytes > 0)
    command.scratch = NewBuffer(scratch_bytes, IsConstant(command.writes[0]));
  num_launches_ += command.num_launches;
  if (num_launches_ > kMaxLaunches)
    return Unimplemented("the program has more than ", kMaxLaunches,
                         " launches");
  return absl::OkStatus();
}

// A library may refuse a call only when it is launched, and that must not
// happen halfway through a step. So each routine first runs on memory of no
// meaning, which also loads its kernels before a graph is captured.
absl::StatusOr<bool> CommandBuilder::TryRoutines(const Command& command,
                                                 int64_t scratch_bytes) {
  std::map<const Routine*, const LibraryCall*> untried;
  for (const auto& [call, routine] : command.calls) {
    // A sort would follow its offsets, and is never refused.
    if (routine.ok() && !std::holds_alternative<SortCall>(call) &&
        tried_routines_.insert(routine->get()).second)
      untried[routine->get()] = &call;
  }
  if (untried.empty()) return true;
  std::map<BufferId, Tensor> memory = {{kNoBuffer, {}}};
  command.ForEachUse([&](Place place, bool) { memory[place.buffer]; });
  for (auto& [id, tensor] : memory) {
    ASSIGN_OR_RETURN(
        tensor, Tensor::Create(DType::kUint8,
                               {id == kNoBuffer ? scratch_bytes
                                                : program_.buffers[id].bytes},
                               gpu_.session_allocator()));
  }
  ASSIGN_OR_RETURN(
      const std::vector<Work> all_work,
      BindCommand(
          command,
          [&](Place at) { return memory[at.buffer].bytes() + at.offset; },
          memory[kNoBuffer].bytes()));
  bool is_accepted = true;
  for (const Work& work : all_work) {
    const auto* run = std::get_if<RoutineRun>(&work.what);
    if (run == nullptr || !untried.contains(run->routine.get())) continue;
    const absl::Status launched = gpu_.streams().compute().Launch(work);
    if (!absl::IsUnimplemented(launched)) {
      RETURN_IF_ERROR(launched);
      continue;
    }
    gpu_.RememberRefusal(*untried[run->routine.get()], launched);
    tried_routines_.erase(run->routine.get());
    is_accepted = false;
  }
  return is_accepted;
}

void CommandBuilder::Copy(const Move& move) {
  const auto launch = [bytes = move.bytes](JobLauncher& jobs,
                                           absl::Span<const void* const> at) {
    LaunchCopy(jobs, StridedArray::Dense({at[0], DType::kUint8}, {bytes}),
               StridedArray::Dense({at[1], DType::kUint8}, {bytes}));
    return absl::OkStatus();
  };
  Add({.kind = Command::Kind::kCopy,
       .reads = {move.from},
       .writes = {move.to},
       .launch = launch,
       .allows_in_place = [](int /*read*/, int /*write*/) { return true; },
       .copied_bytes = move.bytes,
       .facts = {move.node, {move.node}, 2 * move.bytes}});
}

void CommandBuilder::StageOverwrittenSources(std::vector<Move>& moves) {
  std::erase_if(moves, [](const Move& move) { return move.from == move.to; });
  absl::flat_hash_set<BufferId> targets;
  for (const Move& move : moves) targets.insert(move.to.buffer);
  for (Move& move : moves) {
    if (!targets.contains(move.from.buffer)) continue;
    const Place staged = NewBuffer(move.bytes);
    Copy({std::exchange(move.from, staged), staged, move.bytes, move.node});
  }
}

void CommandBuilder::CopyAtOnce(std::vector<Move> moves) {
  StageOverwrittenSources(moves);
  for (const Move& move : moves) Copy(move);
}

void CommandBuilder::Keep(Place place) {
  if (!IsConstant(place)) return;
  program_.buffers[place.buffer].is_kept = true;
  setup_.temporaries.erase(place.buffer);
}

CommandList CommandBuilder::Close(OpenList list, Place arena,
                                  absl::Span<const Place> lasting) {
  list.temporaries.erase(arena.buffer);
  absl::flat_hash_set<BufferId> own_lasting;
  for (const Place& place : lasting) {
    if (list.temporaries.erase(place.buffer) > 0)
      own_lasting.insert(place.buffer);
  }
  ElideCopies(list.commands, program_.buffers, list.temporaries);
  PlanArena(list.commands, program_.buffers, arena.buffer, list.temporaries,
            own_lasting);
  for (Command& command : list.commands) command.allows_in_place = nullptr;
  return std::move(list.commands);
}

CommandList CommandBuilder::Body(absl::FunctionRef<void()> add_commands) {
  // A body's arena is one temporary of the list around it.
  const Place arena = NewBuffer(0);
  lists_.emplace_back();
  add_commands();
  OpenList list = std::move(lists_.back());
  lists_.pop_back();
  return Close(std::move(list), arena, {});
}

void CommandBuilder::AddControlFlow(Command::Kind kind, Place condition,
                                    std::vector<CommandList> bodies,
                                    const void* node) {
  Keep(condition);
  std::map<BufferId, bool> uses;
  for (const CommandList& body : bodies) {
    for (const Command& command : body) {
      command.ForEachUse([&](Place place, bool is_written) {
        uses[RootOf(program_.buffers, place).buffer] |= is_written;
      });
    }
  }
  Command command = {.kind = kind,
                     .reads = {condition},
                     .bodies = std::move(bodies),
                     .facts = {node}};
  for (const auto& [buffer, is_written] : uses)
    (is_written ? command.writes : command.reads).push_back({buffer});
  lists_.back().commands.push_back(std::move(command));
}

absl::StatusOr<CommandProgram> CommandBuilder::Finish(
    std::vector<Place> outputs, std::vector<Move> updates) && {
  StageOverwrittenSources(updates);
  std::vector<Place> lasting;
  for (const Place& output : outputs) {
    if (!output.is_set()) continue;
    Keep(output);
    lasting.push_back(output);
  }
  const auto copy_updates = [&] {
    for (const Move& update : updates) Copy(update);
  };
  if (program_.stop_flag.is_set()) {
    for (const Move& update : updates) lasting.push_back(update.from);
    program_.commit = Body(copy_updates);
  } else {
    copy_updates();
  }
  RETURN_IF_ERROR(status_);
  const Place arena = NewBuffer(0);
  program_.step = Close(std::move(lists_[0]), arena, lasting);
  const Place setup_arena = NewBuffer(0, /*is_constant=*/true);
  program_.setup = Close(std::move(setup_), setup_arena, {});
  program_.outputs = std::move(outputs);
  return std::move(program_);
}

}  // namespace stepscope
