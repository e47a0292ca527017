#include "runtime/devices/gpu/commands/emit_program.h"

#include <algorithm>
#include <list>
#include <utility>

#include "runtime/devices/gpu/commands/fast_command.h"
#include "runtime/devices/gpu/commands/value_emitter.h"

namespace stepscope {
namespace {

using Addresses = absl::Span<const void* const>;

class ProgramEmitter {
 public:
  ProgramEmitter(CommandBuilder& commands, const ScheduledProgram& scheduled)
      : commands_(commands),
        scheduled_(scheduled),
        program_(scheduled.program),
        values_(commands, program_) {}

  // Returns where the outputs' elements lie. It may be called again.
  std::vector<Place> Emit(absl::Span<const Place> parameters) {
    values_.Start(parameters);
    for (const Group& group : scheduled_.schedule.setup) EmitSimply(group);
    const std::vector<Group>& groups = scheduled_.schedule.groups;
    for (size_t i = 0; i < groups.size(); ++i) {
      const auto form = scheduled_.fast_forms.find(i);
      if (form == scheduled_.fast_forms.end()) {
        EmitSimply(groups[i]);
      } else {
        EmitFastForm(groups[i], form->second);
      }
    }
    std::vector<Place> outputs;
    outputs.reserve(program_.outputs.size());
    for (const ProgramOutput& output : program_.outputs)
      outputs.push_back(values_.Stored(output.value));
    return outputs;
  }

 private:
  void EmitSimply(const Group& group) {
    for (const ValueId id : group.members) {
      const GpuValue& value = program_[id];
      if (const auto* choice = value.As<gpu_op::If>()) {
        EmitIf(id, *choice);
      } else if (const auto* loop = value.As<gpu_op::While>()) {
        EmitWhile(id, *loop);
      } else if (const auto* scan = value.As<gpu_op::Scan>()) {
        EmitScan(id, *scan);
      } else {
        values_.Emit(id);
      }
    }
  }

  void EmitFastForm(const Group& group,
                    const std::shared_ptr<const FastForm>& form) {
    std::vector<Place> inputs;
    inputs.reserve(group.inputs.size());
    for (const ValueId id : group.inputs) inputs.push_back(values_.Aligned(id));
    const std::vector<Place> outputs =
        AddFastForm(commands_, program_, group, form, std::move(inputs));
    for (size_t i = 0; i < outputs.size(); ++i)
      values_.SetPlace(group.outputs[i], outputs[i]);
  }

  const ScheduledProgram& ScheduledBody(const GpuProgram& body) {
    const auto known = scheduled_.bodies.find(&body);
    if (known != scheduled_.bodies.end()) return *known->second;
    return simple_bodies_.emplace_back(InSimpleForm(body));
  }

  std::vector<Place> EmitBody(const GpuProgram& body,
                              absl::Span<const Place> parameters) {
    return ProgramEmitter(commands_, ScheduledBody(body)).Emit(parameters);
  }

  // Gives each result a buffer, and returns a Move to it that lacks its source.
  std::vector<Move> NewResults(absl::Span<const ValueId> results) {
    std::vector<Move> moves;
    for (const ValueId id : results) {
      const int64_t bytes = program_[id].num_bytes();
      moves.push_back(
          {{}, commands_.NewBuffer(bytes), bytes, program_[id].node});
      values_.SetPlace(id, moves.back().to);
    }
    return moves;
  }

  void EmitIf(ValueId id, const gpu_op::If& choice) {
    const GpuValue& value = program_[id];
    const Place condition = values_.Stored(value.operands[0]);
    std::vector<Place> parameters;
    for (size_t i = 1; i < value.operands.size(); ++i)
      parameters.push_back(values_.Stored(value.operands[i]));
    std::vector<Move> results = NewResults(ResultsOf(program_, id));
    std::vector<CommandList> bodies;
    bodies.reserve(choice.branches.size());
    for (const auto& branch : choice.branches) {
      bodies.push_back(commands_.Body([&] {
        const std::vector<Place> outputs = EmitBody(*branch, parameters);
        for (size_t i = 0; i < results.size(); ++i)
          results[i].from = outputs[i];
        commands_.CopyAtOnce(results);
      }));
    }
    commands_.AddControlFlow(Command::Kind::kIf, condition, std::move(bodies),
                             value.node);
  }

  void EmitWhile(ValueId id, const gpu_op::While& loop) {
    const GpuValue& value = program_[id];
    std::vector<Move> carried = NewResults(ResultsOf(program_, id));
    std::vector<Place> parameters;
    for (size_t i = 0; i + 1 < value.operands.size(); ++i) {
      const ValueId operand = value.operands[i + 1];
      if (i < carried.size()) values_.WriteTo(operand, carried[i].to);
      parameters.push_back(i < carried.size() ? carried[i].to
                                              : values_.Stored(operand));
    }
    const Place condition = commands_.NewBuffer(1);
    const auto set_condition = [&](Place wanted) {
      commands_.Add(
          {.reads = {wanted, commands_.StopFlag()},
           .writes = {condition},
           .launch =
               [](JobLauncher& jobs, Addresses at) {
                 jobs.Launch(WorkOf(LoopConditionJob{1, at[0], at[1], at[2]}));
                 return absl::OkStatus();
               },
           .facts = {value.node, {value.node}}});
    };
    set_condition(values_.Stored(value.operands[0]));
    std::vector<CommandList> bodies;
    bodies.push_back(commands_.Body([&] {
      const std::vector<Place> outputs = EmitBody(*loop.body, parameters);
      set_condition(outputs[0]);
      for (size_t i = 0; i < carried.size(); ++i)
        carried[i].from = outputs[i + 1];
      commands_.CopyAtOnce(carried);
    }));
    commands_.AddControlFlow(Command::Kind::kWhile, condition,
                             std::move(bodies), value.node);
  }

  void EmitScan(ValueId id, const gpu_op::Scan& scan) {
    const std::vector<ValueId> results = ResultsOf(program_, id);
    const std::vector<Move> sequences =
        NewResults(absl::MakeSpan(results).subspan(scan.num_carried));
    const auto& operands = program_[id].operands;
    std::vector<Place> parameters;
    for (const ValueId operand : operands)
      parameters.push_back(values_.Stored(operand));
    ProgramEmitter emitter(commands_, ScheduledBody(*scan.body));
    for (int64_t step = 0; step < scan.steps && commands_.ok(); ++step) {
      const std::vector<Place> outputs = emitter.Emit(parameters);
      std::copy_n(outputs.begin(), scan.num_carried, parameters.begin());
      for (int i = scan.num_carried; i < scan.num_carried + scan.num_sequences;
           ++i)
        parameters[i].offset += program_[operands[i]].num_bytes() / scan.steps;
      for (size_t i = 0; i < sequences.size(); ++i) {
        const int64_t bytes = sequences[i].bytes / scan.steps;
        commands_.Copy({outputs[scan.num_carried + i],
                        sequences[i].to.After(step * bytes), bytes,
                        sequences[i].node});
      }
    }
    for (int i = 0; i < scan.num_carried; ++i)
      values_.SetPlace(results[i], parameters[i]);
  }

  CommandBuilder& commands_;
  const ScheduledProgram& scheduled_;
  const GpuProgram& program_;
  ValueEmitter values_;
  std::list<ScheduledProgram> simple_bodies_;
};

std::vector<int64_t> BytesOf(const GpuProgram& program,
                             absl::Span<const ValueId> ids) {
  std::vector<int64_t> bytes;
  bytes.reserve(ids.size());
  for (const ValueId id : ids) bytes.push_back(program[id].num_bytes());
  return bytes;
}

}  // namespace

absl::StatusOr<CommandProgram> EmitProgram(Gpu& gpu,
                                           const ScheduledProgram& scheduled) {
  const GpuProgram& program = scheduled.program;
  CommandBuilder commands(gpu, BytesOf(program, program.parameters));
  const std::vector<Place> parameters = commands.Parameters();
  std::vector<Place> outputs =
      ProgramEmitter(commands, scheduled).Emit(parameters);
  std::vector<Move> updates;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto [id, updated] = program.outputs[i];
    Move move = {outputs[i], {}, program[id].num_bytes(), program[id].node};
    if (updated >= 0) {
      move.to = parameters[updated];
      updates.push_back(move);
      outputs[i] = {};
    } else if (outputs[i].buffer < std::ssize(parameters) ||
               outputs[i].offset % kOperandAlignment != 0) {
      outputs[i] = move.to = commands.NewBuffer(move.bytes);
      commands.Copy(move);
    }
  }
  return std::move(commands).Finish(std::move(outputs), std::move(updates));
}

absl::StatusOr<CommandProgram> EmitFastFormAlone(
    Gpu& gpu, const GpuProgram& program, const Group& group,
    const std::shared_ptr<const FastForm>& form) {
  CommandBuilder commands(gpu, BytesOf(program, group.inputs));
  std::vector<Place> outputs =
      AddFastForm(commands, program, group, form, commands.Parameters());
  return std::move(commands).Finish(std::move(outputs), {});
}

}  // namespace stepscope
